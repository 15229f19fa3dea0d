import type { AcceptedLoss, CheckExplanation, PageChange } from './checks.ts';
import type { Block } from './hosts.ts';
import type { PageVerdict, Standing } from './serving.ts';
import type { ExplainedAccount } from './page-history.ts';
import type { PageWarning } from './page-warnings.ts';

export interface Explanation {
	cacheKey: string;
	url: string;
	deviceType: string;
	state: 'waiting' | 'ready' | 'leased' | 'retrying' | 'blocked' | 'parked' | 'excluded' | 'invalid';
	reason: string;
	standing: Standing;
	owner: string;
	nextRenderTime: number | null;
	nextSlot: number | null;
	/** The cadence in force, which adaptive cadence may have moved from `configuredInterval`. */
	interval: number;
	configuredInterval: number;
	/** Why `interval` is what it is, as a sentence. */
	intervalReason: string;
	intervalSource: 'row' | 'rule' | 'sitemap' | 'defaultInterval';
	fromSitemap: boolean;
	requestedAt: number | null;
	attempts: number;
	retryAt: number | null;
	score: number | null;
	cadencesLate: number | null;
	rank: number | null;
	isRankExact: boolean | null;
	estimatedWaitMs: number | null;
	lease: { holder: string | null; grantedAt: number; expiresAt: number } | null;
	blockedBy: Block | null;
	lastOutcome: string | null;
	lastError: string | null;
	/** What the origin said, if the last result was a redirect or a page that may not be indexed. */
	lastStatusCode: number | null;
	redirectedTo: string | null;
	lastEndedAt: number | null;
	lastRenderedAt: number | null;
	failingSince: number | null;
	/** The last render that differed from the stored page. */
	lastChange: PageChange | null;
	acceptedLoss: AcceptedLoss | null;
	/** The dead endpoints that the stored page lacks. */
	partial: string[];
	warnings: PageWarning[];
	/** Of its last render, if that failed, was partial or cannot be checked. */
	account: ExplainedAccount | null;
	/** Null unless `maxRenderAge` applies to the page. */
	checks: CheckExplanation | null;
	/** How often crawlers got it from the store, on any node, up to a few seconds ago. */
	hits: number;
	lastHitAt: number | null;
	/** Only crawlers have asked for it. */
	isDiscovered: boolean;
	verdict: PageVerdict | null;
}
