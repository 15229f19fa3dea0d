import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { claim } from '../../plugin/jobs/claim.ts';
import { countPages } from '../../plugin/pages/count-pages.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { explainRow } from '../../plugin/explain/explain.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MINUTE, range, SECOND, urlOf } from '../support/samples.ts';

const BUNDLE = { url: urlOf('app.js'), kind: 'script', digest: 'bundle' };
const TEXT = 'A kettle that boils a litre of water in a minute. '.repeat(5);
const pageOf = (text = TEXT, title = 'Kettle') => `<title>${title}</title><p>${text}</p>`;
const recordOf = (digest = 'first') => ({ settings: 's', inputs: [{ kind: 'document', digest }, BUNDLE] });

/** Hourly pages, each due now. */
async function start(options, names = ['a']) {
	const rig = await Rig.start({ defaultInterval: '1h', ...options });
	for (const name of names) rig.put(name, 0);
	await rig.settle();
	const node = rig.context;
	return Object.assign(rig, {
		jobs: (checks = true) => claim(node, { limit: 1000, checks }, 'http://node.test'),
		jobsAfter: async (waitMs, checks) => (await rig.advance(waitMs), rig.jobs(checks)),
		render: (jobs, html = pageOf(), result = {}) => rig.report(jobs, { content: Buffer.from(html), ...result }),
		stored: (name = 'a') => rig.store.pagesByKey.get(keyOf(name)),
		invalidate: async (purge) => {
			const at = rig.clock.now();
			await rig.store.invalidations.add([{ id: `${at}`, match: '/*', purge, at }]);
			await rig.context.invalidations.refresh();
		},
	});
}

async function startRecorded(options, names) {
	const rig = await start({ maxRenderAge: '1d', guardPages: false, ...options }, names);
	await rig.render(await rig.jobs(), pageOf(), { record: recordOf() });
	return rig;
}

describe('a check', () => {
	test('is given the record, and its "unchanged" keeps the page and moves the row to its next slot', async () => {
		const rig = await startRecorded();
		const { head, content } = { ...rig.stored() };
		const [job] = await rig.jobsAfter(HOUR);
		assert.deepEqual(job.check, { record: recordOf() });
		assert.deepEqual(await rig.report(job, { outcome: 'unchanged' }), ['accepted']);
		assert.deepEqual(await rig.report(job, { outcome: 'unchanged' }), ['duplicate']);

		const now = rig.clock.now();
		assert.deepEqual([rig.row('a').nextRenderTime, rig.row('a').lastOutcome], [now + HOUR, 'unchanged']);
		assert.equal(rig.stored().content, content);
		assert.deepEqual(rig.stored().head, { ...head, confirmedAt: now, dueAt: now + HOUR, checksSinceRender: 1 });
		assert.deepEqual([rig.status.checks.checked, rig.status.checks.rendersAvoided], [1, 1]);
	});

	test("is off by default, off for a renderer that does not ask, and follows the page's rule", async () => {
		assert.equal((await (await start()).jobs())[0].check, undefined);
		assert.equal((await (await startRecorded()).jobsAfter(HOUR, false))[0].check, undefined);
		for (const [maxRenderAge, ofRule, checked] of [
			[0, '1d', 'a'],
			['1d', 0, 'b'],
		]) {
			const rig = await startRecorded({ maxRenderAge, rules: [{ match: '/a', maxRenderAge: ofRule }] }, ['a', 'b']);
			const jobs = (await rig.jobsAfter(HOUR)).filter(({ check }) => check?.record);
			assert.deepEqual(
				jobs.map(({ url }) => url),
				[urlOf(checked)],
			);
		}
	});

	test('counts against the limit of its host', async () => {
		const rig = await startRecorded({}, ['a', 'b', 'c']);
		rig.setOptions({ hostLimits: { 'a.test': { concurrency: 2 } } });
		const jobs = await rig.jobsAfter(HOUR);
		assert.deepEqual([jobs.filter(({ check }) => check.record).length, await rig.jobs()], [2, []]);
	});

	test('that finds a change is explained by its input', async () => {
		const rig = await startRecorded();
		const changedInput = urlOf('api/price');
		await rig.render(await rig.jobsAfter(HOUR), pageOf('Sold out'), { record: recordOf('second'), changedInput });
		const { checks, lastChange } = await explainRow(rig.context, keyOf('a'));
		assert.deepEqual(lastChange, { at: rig.clock.now(), input: changedInput });
		assert.deepEqual([checks.next, checks.inputs, rig.status.checks.changed], ['check', 2, 1]);
		assert.deepEqual((await rig.jobsAfter(HOUR))[0].check.record, recordOf('second'));
	});

	test('does not answer a render-now that came while it was out', async () => {
		const rig = await startRecorded();
		const [job] = await rig.jobsAfter(HOUR);
		await renderNow(rig.context, [{ url: urlOf('a'), deviceType: 'desktop' }]);
		await rig.report(job, { outcome: 'unchanged' });
		assert.deepEqual((await rig.jobsAfter(SECOND))[0].check, {});
	});
});

describe('a full render is owed, and "unchanged" is a failure', () => {
	const CAUSES = {
		'past maxRenderAge': (rig) => rig.clock.advance(DAY),
		'after render-now': (rig) => renderNow(rig.context, [{ url: urlOf('a'), deviceType: 'desktop' }]),
		'after an invalidation': (rig) => rig.invalidate(false),
		'once the page is gone': (rig) => rig.store.pages.drop([keyOf('a')]),
		'once another renderer has stored other content': async (rig) =>
			rig.render(await rig.jobsAfter(HOUR, false), pageOf('Sold out')),
		'if the page cannot be checked': async (rig) =>
			rig.render(await rig.jobsAfter(HOUR), pageOf(), { uncheckable: 'credential' }),
	};
	for (const [name, cause] of Object.entries(CAUSES)) {
		test(name, async () => {
			const rig = await startRecorded();
			await cause(rig);
			const [job] = await rig.jobsAfter(HOUR);
			assert.deepEqual([job.check, (await explainRow(rig.context, keyOf('a'))).checks.next], [{}, 'render']);
			await rig.report(job, { outcome: 'unchanged' });
			assert.match(rig.row('a').lastError, /needs a full render/);
			assert.equal(rig.status.checks.rendersAvoided, 0);

			await rig.render(await rig.jobsAfter(MINUTE), pageOf(), { record: recordOf() });
			assert.deepEqual((await rig.jobsAfter(HOUR))[0].check.record, recordOf());
		});
	}
});

describe('records', () => {
	test('share an input that many pages have, and one whose shared input is gone is not used', async () => {
		const rig = await start({ maxRenderAge: '1d' }, range(20));
		for (const job of await rig.jobs()) await rig.render(job, pageOf(), { record: recordOf(job.url) });
		const inline = range(20).filter((name) => rig.stored(name).head.inputs.includes(BUNDLE.url));
		assert.ok(inline.length <= 1);
		assert.deepEqual(
			[...rig.store.sharedInputsById.values()].map(({ input }) => input),
			[BUNDLE],
		);
		rig.store.sharedInputsById.clear();
		assert.equal((await rig.jobsAfter(HOUR)).filter(({ check }) => check.record).length, inline.length);
	});

	test('are counted, with the reasons why pages have none and the bytes that pages take', async () => {
		const rig = await start({ maxRenderAge: '1d' }, ['a', 'b']);
		const [one, other] = await rig.jobs();
		await rig.render(one, pageOf(), { record: recordOf() });
		await rig.render(other, pageOf(), { uncheckable: 'stream' });
		await countPages(rig.context);
		const { stored, checkable, uncheckable, bytes } = rig.status.pages;
		assert.deepEqual([stored, checkable, uncheckable.stream, uncheckable.credential], [2, 1, 1, 0]);
		assert.equal(bytes, 2 * pageOf().length + (rig.stored('a').head.inputs ?? rig.stored('b').head.inputs).length);
	});
});

describe('verification', () => {
	test('takes at most 4% of the unchanged verdicts, at any moment', async () => {
		const rig = await startRecorded({}, range(50));
		for (const _ of range(12)) {
			for (const job of await rig.jobsAfter(HOUR)) {
				if (job.check.verify) await rig.render(job, pageOf(), { record: recordOf(), inputsUnchanged: true });
				else await rig.report(job, { outcome: 'unchanged' });
				assert.ok(rig.status.checks.verified <= 0.04 * rig.status.checks.unchanged);
			}
		}
		const { unchanged, verified, failedVerifications } = rig.status.checks;
		assert.deepEqual([unchanged, failedVerifications], [600, 0]);
		assert.ok(verified >= 0.02 * unchanged, `only ${verified} were verified`);
	});

	test('that finds another page stores it, and ends the checks of that page until a purge', async () => {
		const rig = await startRecorded();
		await rig.render(await rig.jobsAfter(HOUR), pageOf('Lucky 7'), { record: recordOf(), inputsUnchanged: true });
		assert.deepEqual([String(rig.stored().content), rig.status.checks.failedVerifications], [pageOf('Lucky 7'), 1]);
		for (const _ of range(2)) {
			const [job] = await rig.jobsAfter(HOUR);
			assert.equal(job.check, undefined);
			await rig.render(job, pageOf(), { record: recordOf() });
		}
		assert.equal((await explainRow(rig.context, keyOf('a'))).checks.uncheckable, 'failed-verification');
		await rig.invalidate(true);
		await rig.render(await rig.jobsAfter(HOUR));
		assert.deepEqual((await rig.jobsAfter(HOUR))[0].check, {});
	});

	test('goes by the stored content, and not by a digest that an earlier release left with it', async () => {
		const rig = await startRecorded();
		rig.stored().head.stableDigest = 'of another rule';
		const html = pageOf().replace('<p>', '<p nonce="x1">');
		await rig.render(await rig.jobsAfter(HOUR), html, { record: recordOf(), inputsUnchanged: true });
		assert.deepEqual([rig.status.checks.verified, rig.status.checks.failedVerifications], [1, 0]);
	});

	test('is not failed by a nonce, or by an input that changed just after the check', async () => {
		const rig = await startRecorded();
		const verify = async (html, record) =>
			rig.render(await rig.jobsAfter(HOUR), html, { record, inputsUnchanged: true });
		await verify(pageOf().replace('<p>', '<p nonce="x1">'), recordOf());
		await verify(pageOf('Sold out'), recordOf('second'));
		assert.deepEqual([rig.status.checks.verified, rig.status.checks.failedVerifications], [2, 0]);
	});
});

test('the same content, in any encoding, is not written again and keeps its validators', async () => {
	const rig = await start();
	await rig.render(await rig.jobs(), pageOf(), { headers: { etag: '"1"' } });
	const { head, content } = { ...rig.stored() };
	const headers = { etag: '"2"', 'content-encoding': 'gzip', 'x-robots-tag': 'noarchive' };
	await rig.render(await rig.jobsAfter(HOUR), gzipSync(pageOf()), { headers });
	const after = rig.stored().head;
	assert.equal(rig.stored().content, content);
	assert.deepEqual([after.etag, after.modifiedAt, after.encoding], ['"1"', head.modifiedAt, 'identity']);
	assert.deepEqual([after.renderedAt, after.headers['x-robots-tag']], [rig.clock.now(), 'noarchive']);
});

describe('a suspect render', () => {
	const SHELL = pageOf('Loading');
	async function startGuarded(options = { guardPages: true }) {
		const rig = await start(options);
		await rig.render(await rig.jobs());
		return rig;
	}

	test('is retried and listed, and is accepted once it comes back at the next slot', async () => {
		const rig = await startGuarded();
		for (const waitMs of [HOUR, MINUTE, 2 * MINUTE]) {
			assert.deepEqual(await rig.render(await rig.jobsAfter(waitMs), SHELL), ['accepted']);
			assert.equal(String(rig.stored().content), pageOf());
		}
		assert.match(rig.row('a').lastError, /^suspect render: it has 7 characters of text/);
		await countPages(rig.context);
		assert.equal(rig.status.pages.suspect, 1);
		await rig.render(await rig.jobsAfter(HOUR), SHELL);
		assert.deepEqual([String(rig.stored().content), rig.row('a').lastError ?? null], [SHELL, null]);
	});

	test('is refused anew after a good render', async () => {
		const rig = await startGuarded();
		await rig.render(await rig.jobsAfter(HOUR), SHELL);
		await rig.render(await rig.jobsAfter(MINUTE));
		await rig.render(await rig.jobsAfter(HOUR), pageOf(TEXT, ''));
		assert.equal(String(rig.stored().content), pageOf());
		assert.match(rig.row('a').lastError, /lost its title, "Kettle"/);
	});

	test('is accepted after a purge, but not after a plain invalidation', async () => {
		for (const purge of [false, true]) {
			const rig = await startGuarded();
			await rig.invalidate(purge);
			await rig.render(await rig.jobsAfter(HOUR), SHELL);
			assert.equal(String(rig.stored().content), purge ? SHELL : pageOf());
		}
	});

	test('is refused by default, also over a page from before the guard', async () => {
		const serving = { hosts: ['a.test'], tokens: ['a-long-secret'] };
		for (const [options, kept] of [
			[{ guardPages: undefined }, pageOf()],
			[{ guardPages: null }, pageOf()],
			[{ serving, guardPages: undefined }, pageOf()],
			[{ serving, guardPages: false }, SHELL],
		]) {
			const rig = await startGuarded({ guardPages: false });
			rig.setOptions(options);
			await rig.render(await rig.jobsAfter(HOUR), SHELL);
			assert.equal(String(rig.stored().content), kept);
		}
	});
});
