/** This node's failing pages by cause, from their index. */
import type { Account } from '../../protocol/account.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { isSuspectError } from '../../protocol/checks.ts';
import { pathAndQueryOf } from '../../protocol/patterns.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { normalizeRow, type Row } from '../domain/row.ts';
import { paced } from '../ports/clock.ts';
import { INDEX_BOTTOM } from '../ports/store.ts';
import { scanOwnEntries } from '../status/indexed-counts.ts';
import type { Context } from '../sync/context.ts';
import { Grouping, type Cause, type Groups } from './grouping.ts';

/** An outage can fail a million pages, and so many show its cause well enough. */
export const MAX_GROUPED_FAILURES = 10_000;
const ROWS_PER_READ = 100;

export async function groupFailing(context: Context): Promise<Groups> {
	const { store, clock, options } = context;
	const grouping = new Grouping();
	let read = 0;
	for await (const entries of paced(clock, scanOwnEntries(context, 'failingSince', INDEX_BOTTOM, ROWS_PER_READ))) {
		if (read >= MAX_GROUPED_FAILURES) return { ...grouping.read(), isWhole: false };
		read += entries.length;
		const keys = entries.map(({ key }) => key);
		const [rows, hits, accounts] = await Promise.all([
			store.schedule.read(keys),
			store.hits.read(keys),
			store.accounts.read(keys),
		]);
		for (const [index, key] of keys.entries()) {
			const row = normalizeRow(key, rows[index]);
			if (row?.failingSince === undefined) continue;
			const isOfLastAttempt = (accounts[index]?.at ?? -Infinity) >= (row.attemptGrantedAt ?? 0);
			const cause = causeOf(row, isOfLastAttempt ? accounts[index]!.account : undefined);
			grouping.add(cause, { ...splitCacheKey(key), hits: hits[index]?.hits ?? 0 }, options());
		}
	}
	return grouping.read();
}

function causeOf({ cacheKey, lastError, lastOutcome }: Row, account: Account | undefined): Cause {
	if (isSuspectError(lastError)) {
		const hasLostTitle = lastError!.includes('its title');
		return { kind: 'suspect', cause: `It has lost ${hasLostTitle ? 'its title' : 'most of its text'}.` };
	}
	if (account?.atFault) return { kind: 'failing', cause: account.atFault, detail: 'This request of the page failed.' };
	const error = lastError ?? (lastOutcome === 'expired' ? 'the renderer never reported' : 'no cause was given');
	return { kind: 'failing', cause: maskPasswords(withoutParticulars(error, splitCacheKey(cacheKey).url)) };
}

/** Errors are alike if they differ only in the page's own URL, or in numbers that are no HTTP status. */
function withoutParticulars(error: string, url: string): string {
	const path = pathAndQueryOf(url);
	const general = error.replaceAll(maskPasswords(url), '…');
	return (path.length > 1 ? general.replaceAll(path, '/…') : general).replace(
		/\/\/[^\s/]+|(?<!\w)\d[\d.,]*(?<=\d)/g,
		(text, offset: number, whole: string) =>
			text.startsWith('/') || (/^[1-5]\d\d$/.test(text) && /(HTTP|answered|status) $/.test(whole.slice(0, offset)))
				? text
				: '…',
	);
}
