import type { PageKey } from '../../protocol/cache-key.ts';
import { keyOfPage } from '../../protocol/page-request.ts';
import { messageOf, Unavailable } from '../../protocol/errors.ts';
import { defineCommand, type LocalNode } from '../cluster/commands.ts';
import { scatter, sumOf } from '../cluster/routing.ts';
import { removePages, schedulePages, unlistPages, type PagePlan, type ScheduleCounts } from './schedule.ts';
import type { Removed } from '../../protocol/schedule.ts';

export interface ScheduleOutcome extends ScheduleCounts {
	/** The plans that could not be stored, by their place in the list. */
	failures: { index: number; cause: string }[];
}

const SCHEDULE = defineCommand({
	name: 'schedule',
	async run({ context, writer }, plans: readonly PagePlan[]): Promise<ScheduleOutcome> {
		const { counts, failures } = await schedulePages(context, writer, plans);
		// A full disk, say, is no fault of a row, so the caller should send the request again.
		for (const error of failures.values()) if (error instanceof Unavailable) throw error;
		return { ...counts, failures: [...failures].map(([index, error]) => ({ index, cause: messageOf(error) })) };
	},
});

const REMOVE = defineCommand({
	name: 'remove',
	async run(
		{ context, writer },
		{ pages, sourceId }: { pages: readonly PageKey[]; sourceId?: string },
	): Promise<Removed> {
		if (sourceId === undefined) return removePages(context, writer, pages);
		return { removed: await unlistPages(writer, pages, sourceId) };
	},
});

export async function schedule(local: LocalNode, plans: readonly PagePlan[]): Promise<ScheduleOutcome> {
	const parts = await scatter(local, SCHEDULE, plans, keyOfPage, (batch) => batch);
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
export async function remove(local: LocalNode, pages: readonly PageKey[], sourceId?: string): Promise<Removed> {
	const parts = await scatter(local, REMOVE, pages, keyOfPage, (batch) => ({ pages: batch, sourceId }));
	const pagesWithoutRow = sumOf(parts, (counts) => counts.pagesWithoutRow ?? 0);
	return { removed: sumOf(parts, ({ removed }) => removed), ...(pagesWithoutRow > 0 && { pagesWithoutRow }) };
}
