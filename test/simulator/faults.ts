import { MemoryAbandoned } from '../../plugin/memory/shm/lock.ts';
import { HOUR, SECOND } from '../support/samples.ts';
import { InjectedFault, rethrowBugs } from './thread.ts';

/** Half of the faults that hit a thread hit the sweeping one. */
function pickVictim({ threads, dice }) {
	return (dice.chance(0.5) && threads.find((thread) => thread.isSweeping)) || dice.pick(threads);
}

function killAndReplace(node, thread) {
	node.kill(thread);
	const { processBuffer } = node;
	node.time.after(
		node.dice.between(1, SECOND),
		() => {
			if (node.processBuffer === processBuffer) node.startMissingThreads();
		},
		node,
	);
}

/** Memory lives as long as one thread has it. Without one, only what the journal holds comes back. */
function isLastHolder({ threads }, thread) {
	return !threads.some((other) => other !== thread && other.scheduler);
}

/** Each takes the simulation, and returns false if it had nothing to strike. */
export const FAULTS = {
	'thread death'({ node }) {
		const thread = pickVictim(node);
		if (!thread || node.isRedeploying || isLastHolder(node, thread)) return false;
		killAndReplace(node, thread);
		return true;
	},

	/** It dies in the middle of a claim, which costs the buffer. */
	'death under the lock'({ node }) {
		const thread = node.pickThread();
		if (!thread || node.isRedeploying || isLastHolder(node, thread)) return false;
		const { context } = thread.scheduler;
		let drawsLeft = node.dice.between(1, 3);
		thread.onRandom = () => {
			if (--drawsLeft === 0) throw new InjectedFault('died');
		};
		try {
			context.claims.claim({ limit: 3 });
			context.memory.shm.lock.abandon();
		} catch (error) {
			if (!(error instanceof MemoryAbandoned)) rethrowBugs(error);
		}
		killAndReplace(node, thread);
		return true;
	},

	/** Long enough to lose the sweeper's job, and too short to be taken for dead. */
	stall({ node }) {
		const thread = pickVictim(node);
		if (!thread || thread.stalledUntil + SECOND > node.time.elapsed) return false;
		thread.stalledUntil = node.time.elapsed + node.dice.between(2000, 4200);
		return true;
	},

	/** Every thread stops for longer than any timeout, in the middle of the next commit. */
	freeze(simulation) {
		const { node, oracle } = simulation;
		node.onStoreStep = (step) => {
			if (step !== 'before commit' || !simulation.isStormy) return;
			node.onStoreStep = undefined;
			const durationMs = node.dice.pick([6200, 12 * SECOND, HOUR]);
			oracle.note(() => `frozen for ${durationMs} ms`);
			node.freeze(durationMs);
			simulation.stormEndsAt += durationMs;
		};
		return true;
	},

	crash({ node, oracle }) {
		node.crash();
		oracle.crashed();
		const { processBuffer } = node;
		node.time.after(SECOND, () => node.processBuffer === processBuffer && node.startMissingThreads(), node);
		return true;
	},

	redeploy({ node }) {
		if (node.isRedeploying || !node.memory) return false;
		node.isRedeploying = true;
		const overlapMs = 5 * SECOND;
		node.redeploy({ ...node.sizes, ready: node.sizes.ready + 1 }, overlapMs);
		node.time.after(overlapMs, () => (node.isRedeploying = false), node);
		return true;
	},

	'clock step'({ node, oracle }) {
		const byMs = node.dice.pick([300, 2500, 20 * SECOND, HOUR]) * node.dice.pick([1, -1]);
		oracle.note(() => `by ${byMs} ms`);
		node.clock.step(byMs);
		oracle.clockStepped(byMs, node.memory !== undefined);
		return true;
	},

	'broken subscription'({ node, oracle }) {
		if (node.store.listeners.size === 0) return false;
		node.store.breakSubscriptions();
		oracle.freshness.feedBroke();
		return true;
	},

	/** Half the time, a crash follows soon after the space is back. */
	'full disk'(simulation) {
		const { node } = simulation;
		const crash = () => simulation.isStormy && FAULTS.crash(simulation);
		node.disk.fill(node, () => node.dice.chance(0.5) && node.time.after(node.dice.between(1, SECOND), crash, node));
		return true;
	},

	'origin outage'({ node, renderers, operators }) {
		const host = node.dice.pick(operators.hosts);
		renderers.outages.add(host);
		node.time.after(node.dice.between(SECOND, 4 * SECOND), () => renderers.outages.delete(host));
		return true;
	},
};
