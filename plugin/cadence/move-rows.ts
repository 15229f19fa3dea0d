/** Changing the rows of waiting pages, which takes a write of its own. */
import { isAdaptable } from '../domain/cadence/ladder.ts';
import { toPage, withConfiguredCadence, type RowPage } from '../domain/cadence/row-page.ts';
import { normalizeRow, toInterval, type Row, type StoredRow } from '../domain/row.ts';
import { ruleForKey } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';

export type KeyedRow = [key: string, row: StoredRow | undefined];

/** Undefined leaves the row alone. */
export type Move = (page: RowPage, now: number) => Row | undefined;

/** The rows that this node owns and renders again and again. */
export function ownPages({ memory, options }: Context, rows: KeyedRow[]): RowPage[] {
	return memory.cluster
		.onlyOwned(rows, ([key]) => key)
		.flatMap(([key, stored]) => {
			const row = normalizeRow(key, stored);
			return row && !row.oneOff && !ruleForKey(options(), key)?.exclude ? [toPage(row, options())] : [];
		});
}

/** Writes the rows that `move` changes. It decides again under each row's lock, since a result may have come between. */
export async function moveRows(context: Context, pages: readonly RowPage[], move: Move): Promise<void> {
	const { clock, options } = context;
	const now = clock.now();
	const keys = pages.filter((page) => move(page, now) !== undefined).map(({ row }) => row.cacheKey);
	await context.writer.write(
		keys.map((key) => ({
			key,
			change(stored): Row | undefined {
				const row = normalizeRow(key, stored);
				return row && move(toPage(row, options()), clock.now());
			},
		})),
	);
}

/** Returns adapted rows to their configured cadence while the option is off. */
export async function restoreConfigured(context: Context, rows: KeyedRow[]): Promise<void> {
	if (context.options().adaptive !== false) return;
	const adapted = rows.filter(([, row]) => toInterval(row?.adaptedInterval) !== undefined);
	await moveRows(context, ownPages(context, adapted), restoreIfFixed);
}

export function restoreIfFixed(page: RowPage, now: number): Row | undefined {
	const isLeftOver = page.row.adaptedInterval !== undefined && !isAdaptable(page.ladder);
	return isLeftOver ? withConfiguredCadence(page, now) : undefined;
}
