/** The accidents that have ended. An inquiry's record is soon dropped or used again, so each leaves one of its own. */
import type { TimedAccident } from '../../protocol/accidents.ts';
import { hashText } from '../../protocol/hash.ts';
import { idOf, type Inquiry } from '../domain/accident.ts';
import { scanHistory } from '../serving/history-records.ts';
import type { Store } from '../ports/store.ts';

const PREFIX = 'accident ';
const MAX_LISTED = 100;

export function recordEnd({ history }: Store, inquiry: Inquiry, end: TimedAccident['end']): Promise<void> {
	const { host, cause, since } = inquiry;
	// The latest sorts first.
	const key = `${PREFIX}${Number.MAX_SAFE_INTEGER - since} ${hashText(idOf(inquiry))}`;
	return history.write([[key, { host, cause, since, end } satisfies TimedAccident]]);
}

/** The latest first. */
export async function readEndedAccidents(store: Store): Promise<TimedAccident[]> {
	const accidents: TimedAccident[] = [];
	for await (const [, accident] of scanHistory<TimedAccident>(store, PREFIX)) {
		if (accidents.push(accident) === MAX_LISTED) break;
	}
	return accidents;
}
