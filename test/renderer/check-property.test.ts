import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, test } from 'node:test';
import { readPage } from '../../renderer/reading.ts';
import { proofSize } from '../support/proof-size.ts';
import { Dice } from '../support/random.ts';
import { range } from '../support/samples.ts';
import { FOR_CRAWLERS, NEEDS_CHROMIUM, serveFiles, shell, useRenderer } from './support.ts';

const NOISE = [
	() => ({}),
	() => ({ requestId: randomUUID() }),
	() => ({ meta: { generatedAt: new Date().toISOString(), took: Math.random() } }),
];
/** Each looks more like noise than the last, and shows in the page in another way. */
const FIELDS = [
	{ name: 'stock', valueOf: (version) => 60 - 19 * version, shown: "stock < 5 ? 'Few left' : 'In stock'" },
	{ name: 'sku', valueOf: (version) => `9f3a${1000 + version}bc7e`, shown: 'sku' },
	{ name: 'sku', valueOf: (version) => `9f3a${1000 + version}bc7e`, shown: 'sku.slice(4, 8)' },
	{
		name: 'soldAt',
		valueOf: (version) => Date.UTC(new Date().getFullYear(), 5, 1 + version),
		shown: 'new Date(soldAt).getUTCDate()',
	},
	{ name: 'duration', valueOf: (version) => 60 * (version + 1), shown: "duration / 60 + ' minutes'" },
];
const json = (url, init = {}) => `(await (await fetch('${url}', ${JSON.stringify(init)})).json())`;
/** How a page reads an input, as an expression. */
const READS = [
	(url) => json(url),
	(url) => json(url, { method: 'POST', body: '{"query":"{ item }"}' }),
	(url) => json(`${url}?search`, { method: 'POST', body: 'kettle' }),
	(url) => `(await import('${url}', { with: { type: 'json' } })).default`,
	(url) => `JSON.parse((await fetch('${url}')).headers.get('x-item'))`,
	(url) =>
		`(await new Promise((done) => Object.assign(window.call = new XMLHttpRequest(), { responseType: 'json', onload: ({ target }) => done(target.response) }) && (call.open('GET', '${url}'), call.send())))`,
	(url) => `(await new Promise((done) => setTimeout(done, 9000)), ${json(url)})`,
];

/** A site whose `steps` each change one thing, or nothing. */
function generateSite(dice) {
	const deploy = {
		build: 0,
		banner: 0,
		isRenamed: dice.chance(0.5),
		hasTrace: dice.chance(0.5),
		etag: dice.chance(0.5),
	};
	const inputs = range(dice.between(1, 4)).map((index) => ({
		path: `/api/${index}.json`,
		version: 0,
		field: dice.pick(FIELDS),
		read: dice.pick(READS),
		noise: dice.pick(NOISE),
		etag: dice.chance(0.5),
	}));
	const bundle = () => (deploy.isRenamed ? `/app-${deploy.build}.js` : '/app.js');
	const parts = inputs.map(({ path, field, read }) => `(({ ${field.name} }) => ${field.shown})(${read(path)})`);
	const trace = () => (deploy.hasTrace ? `<meta name="sentry-trace" content="${randomUUID()}">` : '');
	const answerOf = (path) => {
		if (path === '/')
			return { etag: deploy.etag, body: shell('', `${trace()}<script type="module" src="${bundle()}"></script>`) };
		if (path === bundle())
			return { etag: deploy.etag, body: `fill([${deploy.banner}, ${parts}].join(' ')); // ${deploy.build}` };
		const input = inputs.find((one) => one.path === path);
		const item = input && { [input.field.name]: input.field.valueOf(input.version) };
		if (input?.read === READS[4]) return { etag: input.etag, body: '{}', headers: { 'x-item': JSON.stringify(item) } };
		return input && { etag: input.etag, body: JSON.stringify({ ...item, ...input.noise() }) };
	};
	const steps = [
		() => deploy.build++,
		() => (deploy.build++, deploy.banner++),
		...inputs.map((input) => () => ++input.version),
	];
	return { pages: new Proxy({}, { get: (_, path) => answerOf(path) }), steps };
}

describe('over generated sites, inputs, noise and deploys', { ...NEEDS_CHROMIUM, concurrency: 4 }, () => {
	const [render, renderApart] = [useRenderer(), useRenderer()];
	for (const seed of range(proofSize(4, 100))) {
		test(`a check is unchanged if nothing has changed, and never if a full render would differ: seed ${seed}`, async (context) => {
			const dice = new Dice(seed + 1);
			const { pages, steps } = generateSite(dice);
			const { origin } = await serveFiles(context, pages);
			const rule = { render: { ...FOR_CRAWLERS.render, reads: ['*?search'] } };
			let stored = await render(origin, { ...rule, check: {} });
			for (let turn = 0; turn < 5; turn++) {
				const isQuiet = turn % 2 === 1;
				if (!isQuiet) dice.pick(steps)();
				assert.ok(stored.record, stored.uncheckable);
				const result = await render(origin, { ...rule, check: { record: stored.record } });
				if (isQuiet) assert.equal(result.outcome, 'unchanged', result.changedInput);
				if (result.outcome !== 'unchanged') stored = result;
				if (!isQuiet)
					assert.equal(readPage(stored.content).text, readPage((await renderApart(origin, rule)).content).text);
			}
		});
	}
});
