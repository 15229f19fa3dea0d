import { toWhole, type StoredRow } from './row.ts';

/** Its last attempt succeeded. */
export const GOOD = 0;
/** It has never rendered, and is due only because somebody asked for it. It may well be junk. */
export const UNLISTED = 1;
/** It is scheduled, and has not been tried yet. */
export const NEW = 2;
/** It is scheduled, and its last attempt failed. */
export const FAILING = 3;

/** What a page's past says of its next render. An outage holds back one of these and all that follow it. */
export type TrackRecord = typeof GOOD | typeof UNLISTED | typeof NEW | typeof FAILING;

export function trackRecordOf(row: StoredRow, isMiss: boolean): TrackRecord {
	if (row.oneOff === true) return UNLISTED;
	if (toWhole(row.failingSince) !== undefined) return FAILING;
	if (toWhole(row.lastRenderedAt) !== undefined) return GOOD;
	return isMiss ? UNLISTED : NEW;
}
