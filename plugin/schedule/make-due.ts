import { isAtRest, phaseOf } from '../domain/phase.ts';
import { normalizeRow, type Row } from '../domain/row.ts';
import { bringForward, retry } from '../domain/transitions.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';

/** Ends the wait of these rows, which are this node's. They go by their scores, and keep their slots. */
export function makeDue({ memory, clock, writer }: Context, keys: readonly string[]): Promise<void> {
	const toWrite = (key: string): Write => ({
		key,
		change(stored): Row | undefined {
			const [row, now] = [normalizeRow(key, stored), clock.now()];
			if (!row) return undefined;
			const phase = phaseOf(row, now);
			if (isAtRest(phase)) return bringForward(row, now, memory.leases.view(key) !== undefined);
			return phase === 'retrying' ? retry(row, undefined, now) : undefined;
		},
	});
	return writer.write(keys.map(toWrite));
}
