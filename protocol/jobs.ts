/** The routes that lease jobs: claim, extend, release and presence. */
import { z } from 'zod';
import { batchOf, closedObject, duration, optional } from './fields.ts';
import type { JobCheck } from './inputs.ts';
import { MAX_WAIT_MS } from './limits.ts';
import type { Drawing, ResultStatus } from './results.ts';
import type { RenderSettings } from './rules.ts';

const LIMIT_ERROR = { error: 'must be a whole number of at least 1' };

export const claimRequest = z.object({
	limit: optional(z.number(LIMIT_ERROR).min(1, LIMIT_ERROR).refine(Number.isInteger, LIMIT_ERROR)),
	waitMs: optional(duration(0, MAX_WAIT_MS)),
	/** The renderer can check a page's inputs, and report `unchanged`. */
	checks: optional(z.boolean()),
	/** The renderer goes by a job's `history`, and by the `maxAgeMs` and `newCode` of its `check`. */
	history: optional(z.boolean()),
});

export type ClaimInput = z.input<typeof claimRequest>;

/** What the node knows of a page's past, and of its host's. */
export interface PageHistory {
	/** Of the stored page, in characters. Unset if there is no good one. */
	textLength?: number;
	/** As the last whole render reported it. */
	drawing?: Drawing;
	/** Hashes of the endpoints that gave its last whole render a 2xx. For a page that had none, its host's. */
	answering: string[];
	/** The endpoints that are dead for this page. */
	dead: string[];
	/** Set if only crawlers asked for the page: URLs of its host that a sitemap or an operator named, and that are stored. */
	namedPages?: string[];
	/** Somebody asked for this render, or invalidated the page. */
	isRequested?: boolean;
}

export interface Job {
	/** Opaque. It names one grant. */
	id: string;
	cacheKey: string;
	url: string;
	deviceType: string;
	dueAt: number;
	attempt: number;
	expiresAt: number;
	isFromSitemap: boolean;
	callbackOrigin: string;
	check?: JobCheck;
	history?: PageHistory;
	render?: RenderSettings;
}

/** How long the node holds a `presence` request open. It is under the idle timeout of common proxies. */
export const PRESENCE_MS = 20_000;

export const leasesRequest = closedObject({ ids: batchOf(z.string()) });

export interface LeaseAnswer {
	id: string;
	status: ResultStatus;
	expiresAt?: number;
}
