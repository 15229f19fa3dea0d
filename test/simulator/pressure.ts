import assert from 'node:assert/strict';
import { hostOfKey } from '../../protocol/cache-key.ts';
import { DAY, keyOf, MINUTE, range, SECOND } from '../support/samples.ts';
import { isDormant } from './order.ts';

/** Unless their hosts are held, one of the waiting pages must be rendered this soon after spilled rows are read again. */
const PATIENCE_MS = MINUTE;
/** A probe picks its row at random, so this allows for a very long run of bad luck. */
const MAX_HOLDS = 300;
const SHORTEST_SKIP_MS = 2 * SECOND;

/**
 * Liveness under pressure that never stops. Every row comes due, and a small fleet takes one job at a time. Before each
 * claim, pages that always fail are asked for again. Every sound page must be rendered all the same.
 */
export async function assertSoundPagesGetThrough(simulation, runUntil) {
	const { node, oracle, operators, renderers, crawlers, time, dice } = simulation;
	const junkKeys = operators.hosts.flatMap((host) =>
		range(dice.pick([0, 3, 12])).map((index) => keyOf(`junk-${index}`, host)),
	);
	for (const key of junkKeys) for (const keys of [renderers.brokenKeys, oracle.ledger.junkKeys]) keys.add(key);
	const brokenKeys = [...renderers.brokenKeys];
	const claimSize = dice.pick([1, 1, 10]);
	let isOver = false;
	let asked = 0;
	let isNew = true;
	// Going through every row at each step would take much of a seed's time.
	const onceEachPress = (test) => () => isNew && (test() || (isNew = false));
	(function press() {
		if (isOver) return;
		isNew = true;
		for (const _ of range(Math.min(2, brokenKeys.length))) operators.renderNow(brokenKeys[asked++ % brokenKeys.length]);
		if (junkKeys.length > 0 && dice.chance(0.3)) crawlers?.askForJunk();
		renderers.claim(claimSize);
		time.after(dice.between(100, 300), press, node);
	})();
	if (dice.chance(0.3)) operators.retryAll();

	// A step forward starts no full sweep, so a row that memory has lost stays lost.
	const since = time.elapsed;
	node.clock.step(30 * DAY);
	oracle.clockStepped(30 * DAY, true);
	const isWaiting = (key) =>
		!(oracle.renderedAt.get(key) >= since) && renderers.isSound(key) && !isDormant(node.store.rows.get(key));
	// A row that a redirect adds from now on is not late, and may rightly wait behind those that are.
	const lateKeys = [...node.store.rows.keys()];
	const waiting = () => lateKeys.filter((key) => !oracle.wasDeletedSince(key, since) && isWaiting(key));
	// Idling through a hold would take thousands of steps, and a freeze takes none. The ledger says who may be held.
	const heldForMs = (key) => {
		if (!node.memory || !oracle.ledger.mayBeDown(hostOfKey(key)) || oracle.ledger.isOut(key)) return 0;
		const { hosts } = node.memory.shm.set;
		return hosts.breaker.heldUntil[hosts.find(hostOfKey(key))] - time.elapsed;
	};
	const skipMs = () => Math.min(...waiting().map(heldForMs));
	let holds = 0;
	for (let left = waiting().length; left > 0; left = waiting().length) {
		const isMoving = await runUntil(
			onceEachPress(() => waiting().length < left || skipMs() > SHORTEST_SKIP_MS),
			node.options.sweepInterval + PATIENCE_MS,
		);
		// A spent budget rightly holds scheduled rows back, for as long as their cadences take to earn it again.
		if (!isMoving && node.memory?.cadence.isBudgetSpent) break;
		assert.ok(isMoving && holds < MAX_HOLDS, `never rendered: ${waiting()}`);
		if (waiting().length < left) continue;
		holds++;
		node.freeze(skipMs());
		await runUntil(() => false, node.stalledUntil - time.elapsed + SECOND);
	}
	isOver = true;
}
