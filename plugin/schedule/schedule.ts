import type { PageKey } from '../../protocol/cache-key.ts';
import { messageOf, Unavailable } from '../../protocol/errors.ts';
import { isListedBy, withoutSource } from '../../protocol/listed-by.ts';
import { keyOfPage } from '../../protocol/page-request.ts';
import type { Removed, Scheduled } from '../../protocol/schedule.ts';
import { defineCommand } from '../cluster/commands.ts';
import { scatter, sumOf } from '../cluster/routing.ts';
import { isSameRow, planRow, type LiveGrant, type Plan } from '../domain/plan.ts';
import { normalizeRow, type Row, type StoredRow } from '../domain/row.ts';
import { isExcluded } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';
import { requestRender } from '../domain/transitions.ts';

export type PagePlan = PageKey & Plan;
export type ScheduleCounts = Omit<Scheduled, 'rejected'>;

export interface ScheduleOutcome extends ScheduleCounts {
	/** The plans that could not be stored, by their place in the list. */
	failures: { index: number; cause: string }[];
}

const SCHEDULE = defineCommand({
	name: 'schedule',
	async run(context, plans: readonly PagePlan[]): Promise<ScheduleOutcome> {
		const { counts, failures } = await schedulePages(context, plans);
		// A full disk, say, is no fault of a row, so the caller should send the request again.
		for (const error of failures.values()) if (error instanceof Unavailable) throw error;
		return { ...counts, failures: [...failures].map(([index, error]) => ({ index, cause: messageOf(error) })) };
	},
});

const REMOVE = defineCommand({
	name: 'remove',
	run: (context, { pages, sourceId }: { pages: readonly PageKey[]; sourceId?: string }) =>
		sourceId === undefined ? removePages(context, pages) : unlistPages(context, pages, sourceId),
});

export async function schedule(context: Context, plans: readonly PagePlan[]): Promise<ScheduleOutcome> {
	const parts = await scatter(context, SCHEDULE, plans, keyOfPage);
	const excluded = sumOf(parts, (counts) => counts.excluded ?? 0);
	return {
		created: sumOf(parts, ({ created }) => created),
		updated: sumOf(parts, ({ updated }) => updated),
		unchanged: sumOf(parts, ({ unchanged }) => unchanged),
		...(excluded > 0 && { excluded }),
		failures: parts.flatMap(({ indexes, output }) =>
			output.failures.map(({ index, cause }) => ({ index: indexes[index], cause })),
		),
	};
}

/** With `sourceId` it records that the source no longer lists the pages, and removes those that no other lists. */
export async function remove(context: Context, pages: readonly PageKey[], sourceId?: string): Promise<Removed> {
	const parts = await scatter(context, REMOVE, pages, keyOfPage, (batch) => ({ pages: batch, sourceId }));
	const pagesWithoutRow = sumOf(parts, (counts) => counts.pagesWithoutRow ?? 0);
	return { removed: sumOf(parts, ({ removed }) => removed), ...(pagesWithoutRow > 0 && { pagesWithoutRow }) };
}

/** Also returns the errors of the rows that could not be stored, by their place in `plans`. */
export async function schedulePages(
	context: Context,
	plans: readonly PagePlan[],
): Promise<{ counts: ScheduleCounts; failures: Map<number, unknown> }> {
	const options = context.options();
	const changes: (keyof ScheduleCounts)[] = [];
	const writes = plans.map((plan, index): Write => {
		const key = keyOfPage(plan);
		// A restored export keeps its excluded rows.
		const isLeftOut = plan.state === undefined && isExcluded(options, plan.url);
		return {
			key,
			change(stored) {
				const existing = normalizeRow(key, stored);
				const lease = existing && plan.lastModified !== undefined ? context.memory.leases.view(key) : undefined;
				const { change, row } = planRow(key, existing, plan, options, context.clock.now(), lease);
				changes[index] = isLeftOut ? 'excluded' : change;
				// A row that exists still follows its sources, so that it is right if the rule is lifted.
				if (isLeftOut && change === 'created') return undefined;
				return change === 'unchanged' && row.listedBy === existing?.listedBy ? undefined : row;
			},
		};
	});
	const errors = await context.writer.attempt(writes);
	const counts: ScheduleCounts = { created: 0, updated: 0, unchanged: 0 };
	const failures = new Map<number, unknown>();
	for (const [index, write] of writes.entries()) {
		if (errors.has(write)) failures.set(index, errors.get(write));
		else counts[changes[index]] = (counts[changes[index]] ?? 0) + 1;
	}
	return { counts, failures };
}

/** Drops their stored pages too. */
export async function removePages({ store, writer }: Context, pages: readonly PageKey[]): Promise<Removed> {
	const keys = [...new Set(pages.map(keyOfPage))];
	const rows = await store.schedule.read(keys);
	let pagesWithoutRow = 0;
	for (const [index, key] of keys.entries()) if (!rows[index] && (await store.pages.read(key))) pagesWithoutRow++;
	const keysWithRow = new Set<string>();
	await writer.write(
		keys.map((key): Write => ({
			key,
			dropsPage: true,
			change(stored) {
				if (stored === undefined) return undefined;
				keysWithRow.add(key);
				return null;
			},
		})),
	);
	return { removed: keysWithRow.size, ...(pagesWithoutRow > 0 && { pagesWithoutRow }) };
}

/** Records that a source no longer lists these pages. A row goes if no other source lists it. */
async function unlistPages(context: Context, pages: readonly PageKey[], sourceId: string): Promise<Removed> {
	const writes = pages.map(keyOfPage).map((key): Write => ({
		key,
		change(stored) {
			const row = normalizeRow(key, stored);
			const isListed = isListedBy(row?.listedBy, sourceId);
			const listedBy = withoutSource(row?.listedBy, sourceId);
			this.dropsPage = isListed && listedBy === undefined;
			if (!isListed) return undefined;
			return this.dropsPage ? null : { ...row!, listedBy };
		},
	}));
	await context.writer.write(writes);
	return { removed: writes.filter(({ dropsPage }) => dropsPage).length };
}

export async function renderNow(context: Context, pages: readonly PageKey[]): Promise<void> {
	const keys = pages.map(keyOfPage);
	// Writes to one row commit one after another, so a request that is queued already must not wait its turn. The
	// leases are read first: any grant that this misses came after the request, and so satisfies it.
	const leases = keys.map((key) => context.memory.leases.view(key));
	const rows = await context.store.schedule.read(keys);
	context.disk?.assertDurable();
	const request = (key: string, stored: StoredRow | undefined, lease: LiveGrant | undefined): Row | undefined => {
		const existing = normalizeRow(key, stored);
		const row = requestRender(key, existing, lease?.token, context.clock.now());
		return existing && isSameRow(row, existing) ? undefined : row;
	};
	await context.writer.write(
		keys
			.filter((key, index) => request(key, rows[index], leases[index]) !== undefined)
			.map((key): Write => ({ key, change: (stored) => request(key, stored, context.memory.leases.view(key)) })),
	);
}
