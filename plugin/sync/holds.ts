/** Keeps `retry-after` holds across a crash. */
import { readAll } from '../ports/store.ts';
import type { Context } from './context.ts';

/** Stores the holds that these hosts are under now, so that a short hold never replaces a longer one. */
export async function saveHolds({ memory, store, clock }: Context, hosts: ReadonlySet<string>): Promise<void> {
	const holds = [...hosts].flatMap((host) => {
		const remainingMs = Math.ceil(memory.hosts.heldForMs(host));
		return remainingMs > 0 ? [[host, { until: clock.now() + remainingMs, remainingMs }] as const] : [];
	});
	if (holds.length > 0) await store.holds.write(holds);
}

export async function restoreHolds({ memory, store, clock, options }: Context): Promise<void> {
	for (const [host, { until, remainingMs }] of await readAll(store.holds)) {
		const leftMs = Math.min(remainingMs, until - clock.now());
		if (leftMs > 0) memory.hosts.hold(host, leftMs, options());
	}
}
