/** Applies an operator's options and pauses. Every function here runs inside `shm.locked`. */
import { limitOfHost } from '../../protocol/options.ts';
import { ensureHost } from './ready/admission.ts';
import { NONE } from './shm/layout.ts';
import type { SharedMemory, Policy } from './shm/shared-memory.ts';

export function applyConfig(shm: SharedMemory, policy: Policy): void {
	const { set, spill } = shm;
	set.groups.reweigh(policy);
	set.ration.setMissShare(policy.serving?.missShare ?? 0);
	for (const host of set.hosts.all()) set.hosts.setLimit(host, limitOfHost(policy, set.hosts.nameOf(host)));
	// The weights of the rows left out are no longer known.
	const { watermark } = spill;
	if (watermark) spill.note({ ...watermark, maxWeight: Infinity }, set.size);
	shm.workNotifier.notify();
}

/** `ticket` was drawn before the pauses were read, so that an old read cannot undo a newer one. */
export function applyPauses(
	shm: SharedMemory,
	pauses: { isNodePaused: boolean; hosts: readonly string[] },
	ticket: number,
	policy: Policy,
	monotonic: number,
): void {
	const { state } = shm;
	const { hosts } = shm.set;
	if (ticket < state.grants.pausesTicket) return;
	state.grants.pausesTicket = ticket;
	state.grants.paused = Number(pauses.isNodePaused);
	for (let host = hosts.paused.indexOf(1); host >= 0; host = hosts.paused.indexOf(1, host))
		hosts.setPaused(host, false);
	for (const name of pauses.hosts) {
		const host = ensureHost(shm, name, policy, monotonic);
		if (host !== NONE) hosts.setPaused(host, true);
	}
	shm.workNotifier.notify();
}
