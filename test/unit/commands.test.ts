import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { defineCommand, runOn, serveCommand } from '../../plugin/cluster/commands.ts';
import { PeerUnreachable } from '../../plugin/cluster/peer-rpc.ts';
import { mapOnOwners } from '../../plugin/cluster/routing.ts';
import { rankNodes } from '../../plugin/domain/ownership.ts';
import { HttpError, Unavailable } from '../../protocol/errors.ts';
import { keyOf, range } from '../support/samples.ts';

const OWNERS = ['a', 'b', 'c'];
const KEYS = range(30).map((index) => keyOf(index));
const overTheWire = ({ head, body }) => ({ head: JSON.parse(JSON.stringify(head)), body: Buffer.from(body) });
const whoRan = (context, keys) => keys.map((key) => `${context.node} ${key}`);
const WHO = defineCommand({ name: 'who', run: whoRan });
const WHO_LEASED = defineCommand({ name: 'whoLeased', needsLease: true, run: whoRan });
const ECHO = defineCommand({ name: 'echo', run: (_context, input) => input });
const FAIL = defineCommand({
	name: 'fail',
	run: (_context, status) => Promise.reject(status ? new HttpError(status, 'no') : new Error('disk full')),
});

/** A node whose peers are made on each call. `refusals` is how often a peer denies that it owns the keys. */
function nodeOf(node, faults = {}) {
	const ownsAll = () => node === 'a' || !(faults.refusals-- > 0);
	const cluster = { isClustered: true, view: { self: node, owners: OWNERS, placements: [], fleet: [] }, ownsAll };
	const call = async (to, payload) => {
		if (faults.answer) return faults.answer(to);
		const peer = nodeOf(to, faults);
		return overTheWire(await serveCommand(overTheWire(payload), peer, async () => peer));
	};
	const clock = { monotonic: () => 0, sleep: async () => {} };
	return { node, memory: { cluster }, peers: { call }, clock, log: { warn() {} } };
}
const byKey = (context, command) => mapOnOwners(context, command, KEYS, (key) => key);
const isRetryable = (message) => (error) => error instanceof Unavailable && message.test(error.message);

describe('a command', () => {
	test("runs on each key's owner, also after a change of owner, and answers in the caller's order", async () => {
		const expected = KEYS.map((key) => `${rankNodes(key, OWNERS)[0]} ${key}`);
		assert.deepEqual(await byKey(nodeOf('a', { refusals: 3 }), WHO), expected);
	});

	test('carries content as bytes, both ways', async () => {
		const input = { id: 'x', content: Buffer.of(0, 255, 1) };
		assert.deepEqual(await runOn(nodeOf('a'), 'b', ECHO, input), input);
	});

	test("passes on a peer's refusal, and makes any other failure a 503", async () => {
		await assert.rejects(runOn(nodeOf('a'), 'b', FAIL, 404), { status: 404, message: 'no' });
		await assert.rejects(runOn(nodeOf('a'), 'b', FAIL, 0), isRetryable(/disk full/));
	});

	test('has a stand-in for an owner that is silent, unless it needs the lease', async () => {
		const context = nodeOf('a', { answer: () => Promise.reject(new PeerUnreachable('silent')) });
		assert.deepEqual(await byKey(context, WHO), whoRan(context, KEYS));
		await assert.rejects(byKey(context, WHO_LEASED), PeerUnreachable);
	});
});

describe('between releases', () => {
	test('a command that the owner does not know is a 503', async () => {
		await assert.rejects(byKey(nodeOf('a'), { ...WHO, name: 'newer' }), isRetryable(/runs another release/));
	});
});
