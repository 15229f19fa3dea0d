import { batchesOf } from '../core/batches.ts';
import { sight, type Sighting } from '../core/sighting.ts';
import { applySightings, type LeaseEnds } from '../memory/admission.ts';
import type { Context } from './context.ts';

/**
 * Reads rows and makes memory agree with them. This is the only way into the ready set: the sweep, the change feed and
 * every writer go through it, on whichever thread they run. Returns what it saw.
 */
export async function reconcile(context: Context, keys: readonly string[], leaseEnds?: LeaseEnds): Promise<Sighting[]> {
	const { memory } = context;
	const seen: Sighting[] = [];
	for (let batch of batchesOf(keys, memory.sizes.batch)) {
		while (batch.length > 0) {
			const ticket = memory.locked(() => memory.stamps.drawTicket());
			const sightings = await readSightings(context, batch);
			const options = context.options();
			batch = memory.locked((moment) => applySightings(memory, sightings, ticket, options, moment, leaseEnds));
			seen.push(...sightings);
		}
	}
	return seen;
}

export async function readSightings({ store, clock }: Context, keys: readonly string[]): Promise<Sighting[]> {
	const rows = await store.schedule.read(keys);
	const now = clock.now();
	return keys.map((key, index) => sight(key, rows[index], now));
}
