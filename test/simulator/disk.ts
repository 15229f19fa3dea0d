import assert from 'node:assert/strict';
import { DiskGuard } from '../../plugin/disk/guard.ts';
import { FakeDisk, GB } from '../support/fake-disk.ts';
import { SECOND } from '../support/samples.ts';

/** The store's writes, by their kind. */
const WRITES = {
	add: ['pages.write', 'verdicts.write'],
	change: ['schedule.update', 'journal.write', 'pauses.set', 'holds.write', 'invalidations.add'],
	remove: ['pages.drop', 'verdicts.drop'],
};

/** A node's disk. The store keeps every commit, and this knows which of them a crash would have lost. */
export class SimulatedDisk extends FakeDisk {
	#fillers = 0;

	/** Sends the thread's writes through a guard of its own. */
	attach(thread) {
		const { setup } = thread;
		setup.disk = new DiskGuard(
			this.connect(() => setup.clock.sleep(1)),
			setup,
		);
		for (const [kind, names] of Object.entries(WRITES)) {
			for (const name of names) {
				const [part, method] = name.split('.');
				setup.store[part][method] = this.guarded(setup.disk, kind, name, setup.store[part][method]);
			}
		}
		return thread;
	}

	/** Another program takes all the space at once, or nearly all, and a write of its own may fail. */
	fill(node, onFreed) {
		const { dice, time } = node;
		this.#fillers++;
		this.freeBytes = dice.pick([0, 0, 0, 0.3 * GB, 1.5 * GB]);
		if (dice.chance(0.7)) this.append();
		time.after(dice.between(1, dice.pick([20, 3 * SECOND])), () => {
			if (--this.#fillers === 0) this.freeBytes = 50 * GB;
			onFreed();
		});
		this.#mendUntilSound(node);
	}

	/** The leader's disk service. Running it only after a fault saves the other runs its steps. */
	#mendUntilSound(node) {
		const pass = () => {
			const guard = node.threads.find((thread) => thread.isSweeping)?.setup.disk;
			if (this.#fillers === 0 && guard?.status.state === 'ok') return;
			if (guard) node.time.spawn(() => guard.mend());
			this.#mendUntilSound(node);
		};
		node.time.after(250, pass, node);
	}

	crash() {
		const lost = super.crash();
		assert.equal(lost.length, 0, `write lost: ${lost[0]} was acknowledged behind a gap in the log`);
	}
}
