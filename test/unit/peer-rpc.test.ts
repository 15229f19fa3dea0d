import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MAX_KEPT_BYTES, PeerUnreachable, PeerRpc } from '../../plugin/cluster/peer-rpc.ts';
import { VirtualClock } from '../simulator/virtual-clock.ts';
import { VirtualTime } from '../simulator/virtual-time.ts';
import { MIDNIGHT, MINUTE } from '../support/samples.ts';

/** Two nodes on virtual time. `isLost(message, elapsed)` picks the messages that never raise an event. */
function pair({ isLost = () => false, servingMs = 0, servesFrom = 0, failsUntil = 0, answerBytes = 0 } = {}) {
	const time = new VirtualTime();
	const clock = new VirtualClock(time, MIDNIGHT).of();
	const listeners = [];
	const sent = [];
	const served = [];
	const cluster = {
		listen: async (listener) => void listeners.push(listener),
		async send(message) {
			sent.push(message);
			if (!isLost(message, time.elapsed)) time.after(5, () => listeners.forEach((listener) => listener(message)));
		},
	};
	const serve = async ({ head }) => {
		if (time.elapsed < failsUntil) throw new Error('the disk is full');
		served.push(head.name);
		await time.sleep(servingMs);
		return { head: { echo: head.name }, body: new Uint8Array(answerBytes) };
	};
	const handler = () => (time.elapsed >= servesFrom ? serve : undefined);
	const [caller, callee] = ['a', 'b'].map(
		(node) =>
			new PeerRpc({
				node,
				cluster,
				clock,
				log: { warn: () => assert.ok(time.elapsed < failsUntil) },
				isHeard: () => true,
				handler,
			}),
	);
	void callee.open();
	async function call(...names) {
		let outcomes;
		const calls = names.map((name) => caller.call('b', { head: { name }, body: new Uint8Array() }));
		void Promise.allSettled(calls).then((settled) => (outcomes = settled));
		assert.ok(await time.runUntil(() => outcomes, MINUTE));
		return outcomes.map(({ value, reason }) => value?.head.echo ?? reason);
	}
	return { time, sent, served, call };
}

describe('a call to a peer', () => {
	test('that is answered at once is two messages', async () => {
		const { sent, call } = pair();
		assert.deepEqual([await call('one'), sent.length], [['one'], 2]);
	});

	for (const [name, setup] of Object.entries({
		'whose message is lost': { isLost: ({ isAnswer }, elapsed) => !isAnswer && elapsed < 2000 },
		'whose answer is lost': { isLost: ({ isAnswer }, elapsed) => isAnswer && elapsed < 2000 },
		'that has no leader yet': { servesFrom: 2000 },
		'that fails at first': { failsUntil: 2000 },
		'that is slow to serve it': { servingMs: 3500 },
	})) {
		test(`${name} is answered within seconds, and served once`, async () => {
			const { time, served, call } = pair(setup);
			assert.deepEqual([await call('one'), served], [['one'], ['one']]);
			assert.ok(time.elapsed < 4000, `${time.elapsed} ms`);
		});
	}

	test('that never answers is sent nine times, and given up after 30 s', async () => {
		const { time, sent, call } = pair({ isLost: () => true });
		assert.ok((await call('one'))[0] instanceof PeerUnreachable);
		assert.deepEqual([sent.length, time.elapsed], [9, 30_000]);
	});

	test('is not served again when its lost answer had to make room for newer ones', async () => {
		const isLost = ({ isAnswer }, elapsed) => isAnswer && elapsed < 500;
		const { served, call } = pair({ isLost, answerBytes: MAX_KEPT_BYTES * 0.4 });
		const [oldest, ...newer] = await call('one', 'two', 'three');
		assert.ok(oldest instanceof PeerUnreachable);
		assert.deepEqual(newer, ['two', 'three']);
		assert.deepEqual(served, ['one', 'two', 'three']);
	});
});
