/** The routes for rows whose last attempt failed: failures, failing_hosts and retry. */
import { z } from 'zod';
import { hostOfKey } from './cache-key.ts';
import { batchOf, closedObject, hostName, optional, wholeNumber } from './fields.ts';
import type { Block } from './hosts.ts';
import { MAX_FAILURES_PER_PAGE } from './limits.ts';

/** Undefined if the text is no cursor of ours. */
function parseCursor(cursor: string): { time: number; key: string } | undefined {
	const [, time, key] = /^(-?\d{1,16}) (.+)$/s.exec(Buffer.from(cursor, 'base64url').toString()) ?? [];
	return hostOfKey(key) === undefined ? undefined : { time: Number(time), key };
}

const cursor = z.string().transform((text, context) => {
	const position = parseCursor(text);
	if (!position) context.addIssue({ code: 'custom', message: 'must be the `next` of an earlier answer' });
	return position ?? z.NEVER;
});

const scope = { host: optional(hostName), after: optional(cursor) };

export const failuresQuery = closedObject({
	...scope,
	limit: optional(z.string().transform(Number).pipe(wholeNumber(1, MAX_FAILURES_PER_PAGE))),
	format: optional(z.enum(['json', 'csv'])),
});

export interface Failure {
	cacheKey: string;
	url: string;
	/** The URL with its password masked. */
	displayUrl: string;
	deviceType: string;
	failingSince: number;
	lastError: string | null;
	lastEndedAt: number | null;
	attempts: number;
	nextAttemptAt: number;
}

export interface FailurePage {
	failures: Failure[];
	next: string | null;
}

export const failingHostsQuery = closedObject({ after: optional(cursor) });

export interface FailingHost {
	host: string;
	failing: number;
	/** Of the attempt that failed last, and when that was. */
	lastError: string | null;
	lastFailedAt: number;
	/** What a retry would have to wait for. */
	blockedBy: Block | null;
}

/** One batch of the failing rows, counted by host, most first. A host may come again in a later batch. */
export interface FailingHosts {
	hosts: FailingHost[];
	next: string | null;
}

const cacheKey = z.string().refine((key) => hostOfKey(key) !== undefined, { error: 'must be <url>|<deviceType>' });

export const retryRequest = closedObject({ ...scope, cacheKeys: optional(batchOf(cacheKey)) });

export interface Retried {
	queued: number;
	next: string | null;
}
