import { HttpError } from '../../protocol/errors.ts';
import { MAX_PAUSES } from '../../protocol/limits.ts';
import type { Pause, PauseState } from '../../protocol/pauses.ts';
import type { Context } from '../sync/context.ts';

/** A resume lifts only the pause with the same host and node. */
export async function setPaused(context: Context, pause: Pause, isPaused: boolean): Promise<PauseState> {
	const { pauses } = context.store;
	if (isPaused && (await pauses.read()).length >= MAX_PAUSES) {
		throw new HttpError(413, `${MAX_PAUSES} pauses are in force already, which is the limit`);
	}
	await pauses.set(pause, isPaused);
	return loadPauses(context);
}

/** Reads the stored pauses and puts them in force. */
export async function loadPauses({ memory, store, node, options }: Context): Promise<PauseState> {
	const ticket = memory.rows.drawTicket();
	const pauses = await store.pauses.read();
	const ours = pauses.filter((pause) => pause.node === undefined || pause.node.toLowerCase() === node.toLowerCase());
	const isNodePaused = ours.some(({ host }) => host === undefined);
	const hosts = [...new Set(ours.flatMap(({ host }) => host ?? []))];
	memory.hosts.setPauses({ isNodePaused, hosts }, ticket, options());
	return { paused: isNodePaused, pausedHosts: hosts, pauses };
}
