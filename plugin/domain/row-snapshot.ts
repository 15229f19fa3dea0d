import { hostOfKey, isBareUrl } from '../../protocol/cache-key.ts';
import { hashText } from '../../protocol/hash.ts';
import type { Rule } from '../../protocol/rules.ts';
import { isInSeconds, toDueTime } from '../../protocol/time.ts';
import { phaseOf } from './phase.ts';
import { intervalFieldsOf, toInterval, toWhole, type StoredRow } from './row.ts';
import { intervalUnder, ruleForKey, type IntervalOptions } from './rules.ts';
import { MAX_HEAD_START } from './score.ts';
import { trackRecordOf, type TrackRecord } from './track-record.ts';

/** What ranking and granting need to know of a row. */
export interface Occurrence {
	host: string;
	dueAt: number;
	/** Undefined follows `defaultInterval`. */
	intervalMs: number | undefined;
	fromSitemap: boolean;
	attempts: number;
	retryAt: number | undefined;
	requestedAt: number | undefined;
	/** The request came from a crawler. */
	isMiss?: boolean;
	trackRecord: TrackRecord;
	headStart?: number;
}

/** What one read of the table showed for one key. */
export interface RowSnapshot {
	key: string;
	hash: number;
	/** Undefined if the row is missing, invalid or excluded, or is dormant. */
	occurrence: Occurrence | undefined;
	lastGrant: number | undefined;
	flaw: 'invalid' | 'in seconds' | 'no device' | undefined;
}

/** Attempts take one byte in shared memory, and `maxAttempts` is far lower. */
const MAX_COUNTED_ATTEMPTS = 250;

export function snapshotOf(
	key: string,
	row: StoredRow | undefined,
	now: number,
	options: IntervalOptions,
): RowSnapshot {
	const rule = row && ruleForKey(options, key);
	const occurrence = row && occurrenceOf(key, row, rule, options, now);
	let flaw: RowSnapshot['flaw'];
	if (row && !occurrence)
		flaw = isBareUrl(key) && toDueTime(row.nextRenderTime) !== undefined ? 'no device' : 'invalid';
	else if (isInSeconds(row?.nextRenderTime)) flaw = 'in seconds';
	const lastGrant = toWhole(row?.lastGrant);
	const isWithheld = rule?.exclude || (row?.awaitsHit && phaseOf(row, now) === 'dormant');
	return { key, hash: hashText(key), occurrence: isWithheld ? undefined : occurrence, lastGrant, flaw };
}

function occurrenceOf(
	key: string,
	row: StoredRow,
	rule: Rule | undefined,
	options: IntervalOptions,
	now: number,
): Occurrence | undefined {
	const dueAt = toDueTime(row.nextRenderTime);
	const host = hostOfKey(key);
	if (dueAt === undefined || host === undefined) return undefined;
	const isCurrent = toWhole(row.occurrence) === dueAt;
	// A failure that lies in the future means the clock has stepped back, which must not lengthen the wait.
	const isWaiting = isCurrent && (toWhole(row.lastEndedAt) ?? now) <= now;
	const isMiss = isCurrent && row.isMiss === true;
	const { intervalMs, source } = intervalUnder(rule, intervalFieldsOf(row), options.defaultInterval);
	return {
		host,
		dueAt,
		intervalMs: toInterval(row.adaptedInterval) ?? (source === 'defaultInterval' ? undefined : intervalMs),
		fromSitemap: row.fromSitemap === true,
		attempts: isCurrent ? Math.min(MAX_COUNTED_ATTEMPTS, Math.max(0, toWhole(row.attempts) ?? 0)) : 0,
		retryAt: isWaiting ? toWhole(row.retryAt) : undefined,
		requestedAt: isCurrent ? toWhole(row.requestedAt) : undefined,
		isMiss,
		trackRecord: trackRecordOf(row, isMiss),
		headStart: isCurrent ? Math.min(MAX_HEAD_START, Math.max(0, toWhole(row.headStart) ?? 0)) : 0,
	};
}
