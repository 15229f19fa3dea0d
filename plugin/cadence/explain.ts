/** Says why a page has the interval that it has. */
import { DAY_MS } from '../../protocol/limits.ts';
import { sayDuration, sayNumber, sayShare } from '../../protocol/words.ts';
import { costOf, type History } from '../domain/cadence/history.ts';
import { isAdaptable } from '../domain/cadence/ladder.ts';
import { toPage, type RowPage } from '../domain/cadence/row-page.ts';
import { intervalSourceOf, type SlottedRow } from '../domain/row.ts';
import type { Context } from '../sync/context.ts';

export const KEEPS_CADENCE = 'It keeps its configured cadence.';

export function explainInterval({ options }: Context, row: SlottedRow): string {
	const page = toPage(row, options());
	if (row.adaptedInterval !== undefined) {
		return isAdaptable(page.ladder) ? explainAdapted(page) : 'It is about to return to its configured cadence.';
	}
	if (isAdaptable(page.ladder)) return 'It keeps its configured cadence until its next good render.';
	const isOwn = options().adaptive !== false && intervalSourceOf(row) === 'row';
	return isOwn ? 'It has a cadence of its own, which adaptive cadence leaves alone.' : KEEPS_CADENCE;
}

function explainAdapted({ history, ladder, intervalMs }: RowPage): string {
	let bound = '';
	if (intervalMs <= ladder.minMs) bound = ', which is the most that its bounds allow';
	if (intervalMs >= ladder.maxMs) bound = ', which is the least that its bounds allow';
	const evidence = history ? `${sayHits(history)} ${sayChanges(history)}${sayCost(history)} ` : '';
	return `${evidence}The budget gives it a look every ${sayDuration(intervalMs)}${bound}.`;
}

function sayHits({ hits, countedMs }: History): string {
	if (hits === 0 || countedMs === 0) return 'It had no hits up to its last look.';
	return `Its hits average ${sayNumber((hits * DAY_MS) / countedMs)} a day.`;
}

function sayChanges({ changes, watchedMs }: History): string {
	if (watchedMs === 0) return 'Its content has not been compared yet.';
	if (changes === 0) return `It has not changed in ${sayDuration(watchedMs)}.`;
	return `It changes about every ${sayDuration(watchedMs / changes)}.`;
}

function sayCost(history: History): string {
	return costOf(history) < 1 ? ` With checks, a look costs ${sayShare(costOf(history))} of a render.` : '';
}
