import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { explainRow } from '../../plugin/explain/explain.ts';
import { listFailingEndpoints, MAX_ANSWERS_PER_HOST } from '../../plugin/history/endpoints.ts';
import { claim } from '../../plugin/jobs/claim.ts';
import { describePage } from '../../plugin/lists/page-facts.ts';
import { countPages } from '../../plugin/pages/count-pages.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { lookUp } from '../../plugin/serving/look-up.ts';
import { queueMisses } from '../../plugin/serving/misses.ts';
import { hashOfEndpoint, MAX_LISTED_ENDPOINTS } from '../../protocol/endpoints.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';

const [PRODUCT, REVIEWS] = ['GET https://api.test/products/*', 'GET https://widget.test/reviews'];
const SERVING = { serving: { hosts: ['a.test'], tokens: ['a-long-secret-for-tests'] } };
const RECORD = { settings: 's', inputs: [{ kind: 'document', digest: 'shell' }] };
const ACCOUNT = {
	durationMs: 900,
	waits: [],
	requests: [],
	errors: [],
	atFault: REVIEWS,
	remedy: { field: 'optional', pattern: 'https://widget.test/reviews*' },
};

const reportOf = (answered, failed = [], isRefusal = false) => ({
	answered: answered.map(hashOfEndpoint),
	failed: failed.map((endpoint) => ({ endpoint, isRefusal })),
});
const page = (answered, more = {}, text = 'A kettle.') => ({
	content: Buffer.from(`<title>Kettle</title><p>${text}</p>`),
	endpoints: reportOf(answered),
	...more,
});
const failure = (endpoint, isRefusal = false) => ({
	outcome: 'error',
	error: `${endpoint} failed`,
	endpoints: reportOf([], [endpoint], isRefusal),
	account: ACCOUNT,
});
const partial = (more = {}) => page([], { endpoints: reportOf([PRODUCT], [REVIEWS]), partial: [REVIEWS], ...more });

/** Weekly pages, each due now. */
async function start(options = {}, names = ['a']) {
	const rig = await Rig.start({ defaultInterval: '7d', maxAttempts: 1, readyCapacity: 1000, ...options });
	for (const name of names) rig.put(name, 0);
	await rig.settle();
	return withHelpers(rig);
}

function withHelpers(rig) {
	const jobs = () => claim(rig.context, { limit: 1000, checks: true, history: true }, 'http://node.test');
	/** A job of this page, as if its time had come. */
	const jobOf = async (name) => {
		await rig.advance(SECOND);
		rig.put(name, 0, { ...rig.row(name), nextRenderTime: rig.clock.now() });
		await rig.settle();
		return (await jobs()).find((job) => nameOf(job) === name);
	};
	return Object.assign(rig, {
		jobs,
		jobOf,
		give: async (name, result) => rig.report(await jobOf(name), result),
		deadFor: async (name) => {
			const job = await jobOf(name);
			await rig.report(job, { outcome: 'error' });
			return job.history.dead;
		},
		released: async () => (await rig.advance(2 * SECOND), await rig.passes.heldPages(), jobs()),
		explain: (name = 'a') => explainRow(rig.context, keyOf(name)),
		served: async (name = 'a', cached) => (await lookUp(rig.context, keyOf(name), cached)).servable,
	});
}

describe("a job's history", () => {
	test("has what the page's last whole render needed, or else its host's, and only if the claim asks", async () => {
		const rig = await start({ guardPages: false }, []);
		await rig.give('a', page([PRODUCT]));
		await rig.give('b', page([REVIEWS]));
		const { textLength, answering, dead } = (await rig.jobOf('a')).history;
		assert.deepEqual([textLength, answering, dead], ['A kettle.'.length, [hashOfEndpoint(PRODUCT)], []]);
		const { history } = await rig.jobOf('new');
		assert.deepEqual(
			[history.textLength, history.answering.toSorted()],
			[undefined, [PRODUCT, REVIEWS].map(hashOfEndpoint).toSorted()],
		);
		await renderNow(rig.context, [{ url: urlOf('b'), deviceType: 'desktop' }]);
		assert.equal((await claim(rig.context, { limit: 1 }, 'http://node.test'))[0].history, undefined);
	});
});

describe('an endpoint', () => {
	test('is dead after an hour for a new page and a day for a whole one, across a restart, and frees what it held up', async () => {
		let rig = await start({}, []);
		await rig.give('whole', page([PRODUCT]));
		await rig.give('other', { outcome: 'error' });
		for (const name of ['whole', 'new']) await rig.give(name, failure(REVIEWS));
		rig.clock.advance(HOUR - MINUTE);
		assert.deepEqual(await rig.released(), []);
		rig = withHelpers(await rig.restart());
		for (const [waitMs, name, state] of [
			[MINUTE, 'new', 'dead-for-new-pages'],
			[23 * HOUR, 'whole', 'dead'],
		]) {
			rig.clock.advance(waitMs);
			const jobs = await rig.released();
			assert.deepEqual([jobs.map(nameOf), jobs[0].history.dead], [[name], [REVIEWS]]);
			assert.equal((await listFailingEndpoints(rig.context))[0].state, state);
			await rig.report(jobs, partial());
		}
		await rig.give('whole', page([PRODUCT, REVIEWS]));
		assert.deepEqual([await rig.deadFor('new'), await listFailingEndpoints(rig.context)], [[], []]);
	});

	test('that has answered needs a day for any page, as does one whose answer may have found no room', async () => {
		for (const answered of [[REVIEWS], range(MAX_ANSWERS_PER_HOST + 200).map((index) => `GET /${index}`)]) {
			const rig = await start({}, []);
			while (answered.length > 0) await rig.give('a', page(answered.splice(0, MAX_LISTED_ENDPOINTS)));
			await rig.give('new', failure(REVIEWS));
			rig.clock.advance(DAY - MINUTE);
			assert.deepEqual(await rig.deadFor('new'), []);
			rig.clock.advance(MINUTE);
			assert.deepEqual(await rig.deadFor('new'), [REVIEWS]);
			assert.ok(rig.store.historyTables.endpointAnswers.size <= MAX_ANSWERS_PER_HOST);
		}
	});

	const SIGNS_OF_LIFE = {
		'a refusal': (rig) => rig.give('broken', failure(PRODUCT, true)),
		'an answer in the same render': (rig) =>
			rig.give('broken', { ...failure(PRODUCT), endpoints: reportOf([PRODUCT], [PRODUCT]) }),
		"another page's render": (rig) => rig.give('a', page([PRODUCT])),
		"another page's check": (rig) => rig.give('a', { outcome: 'unchanged' }),
	};
	for (const [sign, show] of Object.entries(SIGNS_OF_LIFE)) {
		test(`is kept alive by ${sign}`, async () => {
			const rig = await start({ maxRenderAge: '7d' }, []);
			await rig.give('a', page([PRODUCT], { record: RECORD }));
			for (const _ of range(3)) {
				await rig.give('broken', failure(PRODUCT));
				rig.clock.advance(10 * HOUR);
				await show(rig);
			}
			await rig.give('broken', failure(PRODUCT));
			assert.deepEqual(await rig.deadFor('broken'), []);
		});
	}

	test('that answers again frees the pages that it held up, but a broken page only once', async () => {
		const rig = await start({}, []);
		await rig.give('broken', failure(PRODUCT));
		rig.clock.advance(MINUTE);
		await rig.give('a', page([PRODUCT]));
		const jobs = await rig.released();
		assert.deepEqual(jobs.map(nameOf), ['broken']);
		await rig.report(jobs, failure(PRODUCT));
		await rig.give('a', page([PRODUCT]));
		assert.deepEqual(await rig.released(), []);
	});

	test('that keeps failing stays listed among endless others', async () => {
		const rig = await start({}, []);
		for (const round of range(5)) {
			const others = range(90).map((index) => `GET /${round}/${index}`);
			await rig.give('a', { outcome: 'error', endpoints: reportOf([], [REVIEWS, ...others]) });
			rig.clock.advance(6 * HOUR);
		}
		assert.equal(rig.store.historyTables.endpointFailures.size, MAX_LISTED_ENDPOINTS);
		assert.equal((await listFailingEndpoints(rig.context)).length, 50);
		await rig.give('b', page([]));
		assert.deepEqual(await rig.deadFor('b'), [REVIEWS]);
	});
});

describe('a render that is not whole', () => {
	test('does not hold back the other pages of its host, as a failure of the document does', async () => {
		for (const [result, granted] of [
			[failure(PRODUCT), 1],
			[{ outcome: 'error' }, 0],
		]) {
			const rig = await start({}, range(30));
			await rig.report(await rig.jobs(), result);
			rig.put('other', 0);
			await rig.settle();
			assert.equal((await rig.jobs()).length, granted);
		}
	});

	test('leaves a request or a change owed, at growing waits, for a day', async () => {
		const OWED = [
			(rig) => renderNow(rig.context, [{ url: urlOf('a'), deviceType: 'desktop' }]),
			(rig) => rig.put('a', 0, { owesCheck: true, changedAt: rig.clock.now() }),
		];
		for (const owe of OWED) {
			const rig = await start({ maxAttempts: 3 });
			await rig.report(await rig.jobs(), page([PRODUCT]));
			await owe(rig);
			await rig.advance(SECOND);
			const askedAt = rig.clock.now();
			let tries = 0;
			for (let jobs; (jobs = await rig.jobs()).length > 0; tries++) {
				await rig.report(jobs, failure(PRODUCT, true));
				await rig.advance(Math.max(0, (rig.row('a').retryAt ?? 0) - rig.clock.now()));
			}
			assert.ok(tries > 8 && tries < 20 && rig.clock.now() - askedAt >= DAY, `${tries} tries`);
		}
	});

	test('is flagged and counted if it is partial, and is no whole copy', async () => {
		const rig = await start({ maxRenderAge: '7d' }, []);
		const drawing = { length: 900, errors: '' };
		await rig.give('a', page([PRODUCT, REVIEWS], { drawing }));
		const lacking = partial({ record: RECORD, warnings: ['no-title'], drawing: { length: 600, errors: '' } });
		for (const _ of range(2)) await rig.give('a', lacking);
		await countPages(rig.context);
		const { flags } = await describePage(rig.context, keyOf('a'), rig.row('a'));
		const { partial: lacks, warnings } = await rig.explain();
		assert.deepEqual([flags, rig.status.pages.partial, lacks, warnings], [['partial'], 1, [REVIEWS], ['no-title']]);
		const job = await rig.jobOf('a');
		assert.deepEqual([job.history.answering, job.history.drawing], [[PRODUCT, REVIEWS].map(hashOfEndpoint), drawing]);
		await rig.report(job, { outcome: 'unchanged' });
		assert.equal((await listFailingEndpoints(rig.context)).length, 1);
		await rig.give('a', page([PRODUCT, REVIEWS]));
		assert.deepEqual((await rig.explain()).partial, []);
	});

	test('has its account explained, with the rule to paste, until a good one', async () => {
		const uncheckable = page([], { uncheckable: 'unsafe-request', account: ACCOUNT });
		for (const result of [failure(REVIEWS), partial({ account: ACCOUNT }), uncheckable]) {
			const rig = await start({ maxRenderAge: '7d', rules: [{ match: '/a*', interval: '7d' }] }, []);
			await rig.give('a', result);
			const rule = '{ match: "/a*", optional: ["https://widget.test/reviews*"] }';
			assert.deepEqual((await rig.explain()).account, { ...ACCOUNT, at: rig.clock.now(), rule });
			await countPages(rig.context);
			assert.deepEqual(
				rig.status.pages.uncheckedBy,
				result === uncheckable ? [{ endpoint: REVIEWS, reason: 'unsafe-request', pages: 1, example: urlOf('a') }] : [],
			);
			await rig.give('a', page([]));
			assert.equal((await rig.explain()).account, null);
		}
	});

	test('leaves no account to a page that is removed, scheduled again and good', async () => {
		const rig = await start({}, []);
		await rig.give('a', failure(REVIEWS));
		rig.store.commit(keyOf('a'), null);
		await rig.give('a', page([]));
		assert.equal((await rig.explain()).account, null);
	});
});

describe("a script's redirect", () => {
	const to = (target, outcome = 'redirected') => ({ outcome, statusCode: 200, redirectedTo: target });

	test('is a 302 for a page with no good copy, unless its target is no web page', async () => {
		const rig = await start(SERVING, []);
		for (const outcome of ['redirected', 'rendered', 'non-indexable']) {
			await rig.give(outcome, to('/en/home', outcome));
			const { statusCode, headers } = await rig.served(outcome);
			assert.deepEqual([statusCode, headers.location], [302, urlOf('en/home')]);
		}
		await rig.give('app', to('intent://open'));
		assert.deepEqual([await rig.served('app'), rig.row('app').lastOutcome], [undefined, 'failed']);
	});

	test('displaces a good page only if it is still so an interval later', async () => {
		const rig = await start({ ...SERVING, defaultInterval: '6h' }, []);
		await rig.give('a', page([]));
		for (const [waitMs, statusCode] of [
			[0, 200],
			[6 * HOUR - MINUTE, 200],
			[MINUTE, 302],
		]) {
			rig.clock.advance(waitMs);
			await rig.give('a', to('/login'));
			assert.equal((await rig.served()).statusCode, statusCode);
		}
	});

	test('of many pages to one target is an accident', async () => {
		const rig = await start(SERVING, []);
		for (const name of range(3)) await rig.give(`p${name}`, page([], {}, `Kettle ${name}`));
		for (const name of range(3)) await rig.give(`p${name}`, to(`/login?from=${name}`));
		assert.match(rig.row('p2').lastError, /many pages of its host give a redirect to https:\/\/a.test\/login$/);
	});
});

describe('a soft 404', () => {
	const SOFT = page([], { outcome: 'non-indexable', statusCode: 404, reason: 'soft-404' }, 'Not found');
	async function startWithMiss() {
		const rig = await start(SERVING, ['', 'b', 'c']);
		for (const job of await rig.jobs()) await rig.report(job, page([], {}, job.url));
		await queueMisses(rig.context, [keyOf('a')]);
		return rig;
	}

	test('is judged only for a page that nobody named, and is served with its content and no row', async () => {
		const rig = await startWithMiss();
		const [job] = await rig.jobs();
		assert.deepEqual(job.history.namedPages, [urlOf(''), urlOf('b')]);
		await rig.report(job, SOFT);
		const { statusCode, content } = await rig.served();
		assert.deepEqual([statusCode, content, rig.row('a')], [404, SOFT.content, undefined]);
		assert.equal(rig.store.verdictsByKey.get(keyOf('a')).reason, 'soft-404');
		assert.equal((await rig.jobOf('b')).history.namedPages, undefined);
	});

	test('takes a discovered page off the schedule, once a retry says the same', async () => {
		const rig = await startWithMiss();
		await rig.report(await rig.jobs(), page([]));
		await rig.give('a', SOFT);
		assert.equal((await rig.served()).statusCode, 200);
		rig.clock.advance(MINUTE);
		await rig.give('a', SOFT);
		assert.deepEqual([(await rig.served()).statusCode, rig.row('a')], [404, undefined]);
	});

	test('is not taken for a page that was named meanwhile', async () => {
		const rig = await startWithMiss();
		const jobs = await rig.jobs();
		await rig.schedule('a');
		await rig.report(jobs, SOFT);
		assert.deepEqual([await rig.served(), rig.row('a').parkedUntil], [undefined, undefined]);
	});
});

describe('noise in a page', () => {
	const noisy = (id, version = 'one', shown = 'same') =>
		page([], { digests: { shown, version }, record: RECORD }, `Kettle <a href="/k/${id}">x</a>`);

	test('is stored and served, but makes no new version', async () => {
		const rig = await start({ ...SERVING, maxRenderAge: '7d' }, []);
		const versionOf = async (served) => {
			const { etag, modifiedAt, lastChange, summary } = rig.store.pagesByKey.get(keyOf('a')).head;
			return [served.etag, served.headers['last-modified'], etag, modifiedAt, lastChange, summary.fingerprint];
		};
		await rig.give('a', noisy('first'));
		let served = await rig.served();
		const first = await versionOf(served);
		for (const id of ['second', 'third']) {
			await rig.give('a', { ...noisy(id), changedInput: urlOf('api') });
			served = await rig.served('a', served);
			assert.deepEqual([served.content, await versionOf(served)], [noisy(id).content, first]);
		}
		await rig.give('a', noisy('fourth', 'two'));
		for (const [index, field] of (await versionOf(await rig.served('a', served))).entries()) {
			assert.notDeepEqual(field, first[index]);
		}
	});

	test('fails no verification, but a change in what is shown does, whatever noise its inputs have', async () => {
		const rig = await start({ maxRenderAge: '7d' }, []);
		const recordOf = (digest) => ({
			...RECORD,
			inputs: [{ kind: 'document', digest, noise: { fields: {}, rest: 'r' } }],
		});
		await rig.give('a', { ...noisy('first'), record: recordOf('1') });
		await rig.give('a', { ...noisy('second', 'two'), record: recordOf('2'), inputsUnchanged: true });
		assert.equal((await rig.explain()).checks.uncheckable, null);
		await rig.give('a', { ...noisy('third', 'three', 'other'), record: recordOf('3'), inputsUnchanged: true });
		assert.equal((await rig.explain()).checks.uncheckable, 'failed-verification');
	});
});
