import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { accept } from '../../plugin/accidents/inquiries.ts';
import { readOverview } from '../../plugin/status/overview.ts';
import { seededRandom } from '../support/random.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, MINUTE, range, SECOND } from '../support/samples.ts';
import { goodPage, pageOf, redirect, refusal, Site } from '../support/site.ts';
import { proofSize } from '../support/proof-size.ts';

const NOTICE = 'We are making the shop even better, and will be back soon. '.repeat(5);
const KINDS = {
	'404s': [() => refusal(404), /^HTTP 404$/],
	noindex: [() => refusal(200), /^noindex$/],
	'permanent redirects to the home page': [
		(name) => redirect(301, `/?from=/${name}`),
		/^a redirect to https:\/\/a.test\/$/,
	],
	'redirects to a login': [(name) => redirect(302, `/login?id=${name}`), /^a redirect to https:\/\/a.test\/login$/],
	'a short maintenance page': [() => pageOf('Back soon', 'Maintenance'), /^the same content, titled "Maintenance"/],
	'a long maintenance page': [() => pageOf(NOTICE, 'Maintenance'), /^the same content, titled "Maintenance"/],
};

const namesOf = (count, folder = 'p') => range(count).map((index) => `${folder}/${index}`);
const accidentsOf = async (site) => (await readOverview(site.rig.context)).accidents;

/** The first slots are spread evenly over `spanMs`. */
function startSpread(names, spanMs, options = {}) {
	const offsetOf = (index) => MIDNIGHT + 1 + Math.floor((((index * 7919) % names.length) * spanMs) / names.length);
	return Site.start(names, { defaultInterval: '12h', ...options }, (_, index) => ({ offset: offsetOf(index) }));
}

function displacedOf({ rig }, names) {
	return names.filter((name) => {
		const page = rig.store.pagesByKey.get(keyOf(name));
		return !page || page.head.isDisplaced || !page.content.equals(goodPage(name).content);
	});
}

describe('an accident displaces at most 2% of the pages, and all are good within ten minutes of its end', () => {
	const names = namesOf(proofSize(200, 1000));
	for (const [index, [kind, [origin, cause]]] of Object.entries(KINDS).entries()) {
		for (const spanMs of [10 * MINUTE, 12 * HOUR]) {
			const isServing = (index + Number(spanMs > HOUR)) % 2 === 0;
			test(`${kind} for ${spanMs / MINUTE} minutes, with serving ${isServing ? 'on' : 'off'}`, async () => {
				const site = await startSpread(names, spanMs, isServing ? {} : { serving: null });
				site.origin = origin;
				await site.run(spanMs, spanMs / 60);
				const { hosts, accidents, hostCounts } = await readOverview(site.rig.context);
				assert.deepEqual([hosts[0].health, hosts[0].cause, hostCounts.suspect], ['suspect', accidents[0].cause, 1]);
				assert.match(hosts[0].cause, cause);
				assert.ok(displacedOf(site, names).length <= 0.02 * names.length);

				site.origin = goodPage;
				await site.run(10 * MINUTE);
				assert.deepEqual([displacedOf(site, names), await site.list('failing'), await accidentsOf(site)], [[], [], []]);
			});
		}
	}
});

describe('there is no accident', () => {
	const random = seededRandom(5);
	const twentieth = proofSize(30, 500);
	const names = [...namesOf(19 * twentieth), ...namesOf(twentieth, 'p/garden')];
	const CASES = {
		'if a shop retires a twentieth of its products': [names.filter(() => random() < 0.05), () => refusal(404)],
		'if it retires one small folder': [namesOf(twentieth, 'p/garden'), () => refusal(404)],
		'if the retired products redirect to one page': [namesOf(twentieth), () => redirect(301, '/')],
		'if every page is gone for good': [names, () => refusal(410)],
		'if every page moves to a place of its own': [
			names,
			(name) => redirect(301, `https://b.test/?id=${names.indexOf(name)}`),
		],
	};
	for (const [title, [retired, result]] of Object.entries(CASES)) {
		test(title, async () => {
			const site = await startSpread(names, 10 * MINUTE);
			site.origin = (name) => (retired.includes(name) ? result(name) : goodPage(name));
			await site.run(11 * MINUTE, 20 * SECOND);
			await site.run(3 * MINUTE, 20 * SECOND);
			assert.deepEqual([displacedOf(site, names), site.rig.warnings], [retired, []]);
		});
	}

	test('if pages that were alike change alike', async () => {
		const site = await Site.start([]);
		const alike = namesOf(30);
		site.origin = () => pageOf('Monday');
		for (const name of alike) await site.rig.schedule(name);
		await site.render();
		site.origin = () => pageOf('Tuesday');
		await site.run(HOUR, MINUTE);
		assert.deepEqual([await site.list('failing'), site.renders], [[], 60]);
	});
});

describe('an accident', () => {
	const names = namesOf(100);
	async function startAccident(origin = () => refusal(404), all = names) {
		const site = await startSpread(all, 5 * MINUTE);
		site.origin = origin;
		await site.run(10 * MINUTE);
		assert.equal((await accidentsOf(site)).length, 1);
		return site;
	}

	test('of one section is found among sound ones, which go on as usual', async () => {
		const all = [...names, ...namesOf(400, 'blog')];
		const site = await startAccident((name) => (names.includes(name) ? refusal(404) : goodPage(name)), all);
		assert.ok(displacedOf(site, all).length <= 2);
		assert.ok((await site.list('failing')).every((name) => names.includes(name)));
	});

	test('outlasts a restart, fails a new page until it ends, and lets a 410 and a purge through', async () => {
		const site = await startAccident((name) => refusal(name === 'p/gone' ? 410 : 404));
		await site.restart();
		for (const name of ['p/new', 'p/gone']) await site.rig.schedule(name);
		await site.invalidate('/p/50', true);
		await site.run(10 * MINUTE);
		const answers = await Promise.all(['p/new', 'p/gone', 'p/50', 'p/51'].map((name) => site.get(name)));
		assert.deepEqual(
			answers.map(({ text, answer }) => (text ? answer : 'nothing')),
			['nothing', '410 hit', 'nothing', '200 hit'],
		);
		assert.match(site.rig.row('p/new').lastError, /^held back, because many pages of its host give HTTP 404$/);
		site.origin = goodPage;
		await site.run(5 * MINUTE);
		assert.deepEqual(displacedOf(site, [...names, 'p/new']), []);
	});

	test('is not ended by an outage', async () => {
		const site = await startAccident();
		site.origin = () => ({ outcome: 'error', statusCode: 500 });
		await site.run(20 * MINUTE);
		assert.equal((await accidentsOf(site)).length, 1);
	});

	test('takes effect once it is accepted', async () => {
		const site = await startAccident();
		const { accepted } = await accept(site.rig.context, 'a.test');
		assert.deepEqual([accepted[0].cause, await accidentsOf(site)], ['HTTP 404', []]);
		assert.ok(displacedOf(site, names).length <= 2);
		await site.run(5 * MINUTE);
		assert.deepEqual([displacedOf(site, names), await accidentsOf(site)], [names, []]);
		await assert.rejects(accept(site.rig.context, 'a.test'), { status: 409, message: /has no accident/ });
	});

	test('takes effect after a day', async () => {
		const site = await startAccident();
		await site.run(DAY - HOUR, HOUR);
		assert.ok(displacedOf(site, names).length <= 2);
		await site.run(HOUR + 5 * MINUTE, MINUTE);
		assert.deepEqual(displacedOf(site, names), names);
	});
});
