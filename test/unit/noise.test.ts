import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fingerprint, noiseOf } from '../../renderer/checks/fingerprint.ts';
import { Learner } from '../../renderer/checks/learner.ts';

const answerOf = (body) => ({
	statusCode: 200,
	headers: { 'content-type': typeof body === 'string' ? 'text/html' : 'application/json' },
	body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
});

/** Whether two answers differ only in fields that could be noise. */
function couldBeNoise(before, now, shown = '') {
	const input = { kind: 'data', ...fingerprint(answerOf(before), { kind: 'data' }, shown) };
	return input.noise !== undefined && noiseOf(answerOf(now), input)?.rest === input.noise.rest;
}

const NOW = Date.now();
const [ID, OTHER_ID] = ['7c9e6679-7425-40de-944b-e07fc1f90ae7', '16fd2706-8baf-433b-82eb-8c7fada847da'];

test('an opaque id, a timestamp and a timing could be noise, in data and in a document', () => {
	for (const [before, now] of [
		[{ meta: { id: ID } }, { meta: { id: OTHER_ID } }],
		[{ requestId: 7 }, { requestId: 8 }],
		[{ ray: '8a1b2c3d' }, { ray: '81726354' }],
		[{ at: NOW }, { at: NOW + 5 }],
		[{ at: new Date(NOW) }, { at: new Date(NOW + 5) }],
		[
			{ took: 3, processingTimingsMS: { total: 1 } },
			{ took: 12, processingTimingsMS: { fetch: { query: 1 }, total: 2 } },
		],
		[`<body data-request="${ID}">`, `<body data-request="${OTHER_ID}">`],
		['<p>A</p><!-- made in 0.042 seconds -->', '<p>A</p><!-- made in 0.107 seconds -->'],
		[`<script>var at = ${NOW}</script>`, `<script>var at = ${NOW + 5}</script>`],
	]) {
		assert.ok(couldBeNoise(before, now), JSON.stringify(before));
	}
});

test('a count, a price, a flag, a word and whatever shows in the page are never noise', () => {
	for (const [before, now, shown] of [
		[{ stock: 57 }, { stock: 56 }],
		[{ left: 12_345_678 }, { left: 12_345_677 }],
		[{ views: Math.floor(NOW / 1000) }, { views: Math.floor(NOW / 1000) + 1 }],
		[{ price: 0.300_000_000_000_04 }, { price: 0.400_000_000_000_04 }],
		[{ isOpen: true }, { isOpen: false }],
		[{ label: 'items-in-stock-57' }, { label: 'items-in-stock-56' }],
		[{ code: ID }, { code: OTHER_ID }, `Your code: ${ID}`],
		[{ took: 3 }, { took: 4 }, 'Found in 3 ms'],
		[{ at: NOW }, { at: NOW + 5000 }, `As of ${new Date(NOW).toLocaleTimeString('en-GB', { timeZone: 'UTC' })}`],
	]) {
		assert.ok(
			!couldBeNoise({ ...before, requestId: 'one-1' }, { ...now, requestId: 'two-2' }, shown),
			JSON.stringify(before),
		);
	}
	assert.ok(!couldBeNoise(...['a1b2c3d4', 'e5f6a7b8'].map((hash) => `<script src="/main-${hash}.chunk.js"></script>`)));
	const description = (text) => `<meta name="description" content="How CSRF works: ${text}">`;
	assert.notEqual(
		...['one', 'two'].map((text) => fingerprint(answerOf(description(text)), { kind: 'document' }).digest),
	);
});

test('a field is noise only if it keeps changing, which is asked once for a kind', async () => {
	const learner = new Learner();
	let asked = 0;
	const askAgain = async () => ({ restless: String(++asked), settled: 'new' });
	const explains = (kind, name) => learner.explains(kind, { [name]: 'old' }, { [name]: 'new' }, askAgain);
	assert.deepEqual([await explains('a', 'restless'), await explains('a', 'restless'), asked], [true, true, 2]);
	assert.deepEqual([await explains('b', 'restless'), asked], [true, 4]);
	assert.equal(await explains('a', 'settled'), false);
});

test('hostile text takes linear time', () => {
	for (const unit of ['a', '"', '1', '[', '"\\', '<!--', 'a1 ', '{"a":']) {
		assert.equal(
			typeof fingerprint(answerOf(unit.repeat(400_000 / unit.length)), { kind: 'data' }, '').digest,
			'string',
		);
	}
});
