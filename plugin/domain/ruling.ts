/** The part of `decide` that weighs what a result brought against what is stored. A good page is not given up lightly. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { SUSPECT_ERROR_PREFIX } from '../../protocol/checks.ts';
import { quote } from '../../protocol/errors.ts';
import { isListedUrl } from '../../protocol/host-list.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import { causeOfContent, errorOf, holdOf, type Inquiry } from './accident.ts';
import { wasFullRenderOwed } from './checks.ts';
import type { InvalidationSet } from './invalidation-set.ts';
import { grantTimeOfPage, type PageHead, type StoredVerdict, type Verdict } from './page.ts';
import type { JobOutcome } from './result.ts';
import type { Row } from './row.ts';
import { configuredInterval } from './rules.ts';
import { isPurged, pageInForce, type Holdings } from './standing.ts';
import { leadsBackTo } from './verdict.ts';
import { isUnnamed } from './miss.ts';

/** What a result brought, and what was stored when it came. */
export interface Findings<Page extends PageHead = PageHead> extends Holdings<Page> {
	row: Row;
	invalidations: InvalidationSet;
	/** The content of a `rendered` result. Undefined if that is empty. */
	render?: Pick<PageHead, 'statusCode' | 'headers' | 'digest' | 'summary'>;
	/** Undefined for a script's redirect that crawlers cannot be given. */
	given?: Verdict;
	/** Into what the result shows, if other pages of its host have shown the same. */
	inquiry?: Inquiry;
}

/** Its steps are carried out in this order, before the row is committed. */
export interface PageAction {
	verdict?: StoredVerdict;
	/** `store` makes the result's content the page, with this head. `amend` sets these fields of the stored one. */
	page?: 'store' | 'amend' | 'drop';
	head?: Partial<PageHead>;
}

export interface Ruling {
	/** A result that is refused counts as a failure. */
	outcome: JobOutcome;
	pageAction?: PageAction;
	isForgiven?: boolean;
	isDisplacing?: boolean;
	/** Of the page that is stored afterwards. */
	fingerprint?: number;
}

interface Job {
	token: number;
	outcome: JobOutcome;
	grantedAt: number;
	options: Options;
	now: number;
}

/** One bad minute at the origin must not take a page out of an index. */
const CONFIRMATION_GAP_MS = MINUTE_MS;
/** A page of a few words can lose most of them in an ordinary edit. */
const MIN_LOST_CHARACTERS = 50;

export function ruleOn(job: Job, findings: Findings): Ruling {
	const { inquiry, row } = findings;
	const hold = inquiry && holdOf(inquiry, row, job.grantedAt, pageAtRisk(findings) !== undefined);
	if (hold) return { ...hold, outcome: { ...job.outcome, outcome: 'failed', error: errorOf(inquiry) } };
	switch (job.outcome.outcome) {
		case 'rendered':
			return ruleOnRender(job, findings);
		case 'unchanged':
			return ruleOnCheck(job, findings);
		case 'moved':
		case 'redirected':
		case 'non-indexable':
			return ruleOnVerdict(job, findings);
		default:
			return { outcome: job.outcome };
	}
}

/** The stored page, unless it is displaced or purged. */
export function goodPageOf(holdings: Holdings<PageHead>, invalidations: InvalidationSet): PageHead | undefined {
	return isPurged(holdings, invalidations) ? undefined : pageInForce(holdings);
}

/** The good page that a verdict or other content would take the place of. */
export function pageAtRisk(findings: Findings): PageHead | undefined {
	const { render, invalidations } = findings;
	const good = goodPageOf(findings, invalidations);
	return good && render && causeOfContent(good) === causeOfContent(render) ? undefined : good;
}

export function isServed({ serving }: Options, key: string): boolean {
	return serving !== null && isListedUrl(splitCacheKey(key).url, serving.hosts);
}

function ruleOnRender({ outcome, grantedAt, options, now }: Job, findings: Findings): Ruling {
	const { row, render, page, invalidations } = findings;
	if (!render) return { outcome: { outcome: 'failed', error: 'the page is empty' } };
	const isGuarded = options.guardPages && page && page.digest !== render.digest && !isPurged(findings, invalidations);
	const loss = isGuarded && describeLoss(page, render);
	if (loss && grantedAt < (page.guardedUntil ?? Infinity)) {
		const head = { guardedUntil: Math.max(now, grantedAt) + configuredInterval(options, row).intervalMs };
		const pageAction = page.guardedUntil === undefined ? ({ page: 'amend', head } as const) : undefined;
		return { outcome: { outcome: 'failed', error: SUSPECT_ERROR_PREFIX + loss }, pageAction };
	}
	const fingerprint = render.summary?.fingerprint;
	const keptLoss = fingerprint === page?.summary?.fingerprint ? page?.acceptedLoss : undefined;
	const head: Partial<PageHead> = {
		renderedAt: now,
		grantedAt,
		confirmedAt: now,
		acceptedLoss: loss ? { at: now, loss } : keptLoss,
		// An amendment keeps each field that it does not name.
		isDisplaced: undefined,
		isInvalidated: undefined,
		guardedUntil: undefined,
		checksSinceRender: undefined,
		checksWithNoise: undefined,
		passedBy: undefined,
	};
	return { outcome, pageAction: { page: 'store', head }, fingerprint };
}

function describeLoss(
	{ summary: before }: PageHead,
	{ summary: after }: Pick<PageHead, 'summary'>,
): string | undefined {
	if (!before || !after) return undefined;
	if (before.title !== '' && after.title === '') return `it has lost its title, ${quote(before.title)}`;
	const lost = before.textLength - after.textLength;
	if (lost < MIN_LOST_CHARACTERS || lost <= before.textLength / 2) return undefined;
	return `it has ${after.textLength} characters of text, and the stored page has ${before.textLength}`;
}

function ruleOnCheck({ token, outcome, grantedAt, options, now }: Job, { row, page, invalidations }: Findings): Ruling {
	if (!page || wasFullRenderOwed({ row, token, grantedAt }, page, invalidations, options)) {
		return { outcome: { outcome: 'failed', error: 'the result was "unchanged", but the page needs a full render' } };
	}
	const head: Partial<PageHead> = { confirmedAt: now, checksSinceRender: (page.checksSinceRender ?? 0) + 1 };
	if (outcome.hadNoise) head.checksWithNoise = (page.checksWithNoise ?? 0) + 1;
	return { outcome, pageAction: { page: 'amend', head }, fingerprint: page.summary?.fingerprint };
}

function ruleOnVerdict({ outcome, grantedAt, options, now }: Job, findings: Findings): Ruling {
	const { key, row, page, given, verdict: earlier } = findings;
	const isForCrawlers = isServed(options, key);
	if (!given && isForCrawlers) return { outcome: refusal(outcome, 'a script or a refresh left for no web page') };
	// An earlier verdict is always replaced, or it would count again once the row is gone.
	if (!given) return { outcome, pageAction: earlier && { verdict: { ...earlier, isConfirmed: false } } };
	const { statusCode, headers, reason } = given;
	if (reason === 'soft-404' && !isUnnamed(row)) {
		return { outcome: refusal(outcome, 'it was taken for a soft 404, but has been named since'), isForgiven: true };
	}
	if (isForCrawlers && leadsBackTo(splitCacheKey(key).url, headers.location)) {
		return { outcome: refusal(outcome, 'that is the page itself') };
	}

	const good = goodPageOf(findings, findings.invalidations);
	const firstGivenAt = good && isRepeatOf(earlier, given, good) ? earlier.at : now;
	// A script may leave only because some request failed, so it is believed as slowly as a suspect render is.
	const isByScript = reason === 'client-redirect';
	const confirmedFrom = firstGivenAt + (isByScript ? configuredInterval(options, row).intervalMs : CONFIRMATION_GAP_MS);
	if (good && isForCrawlers && grantedAt < confirmedFrom) {
		const said = statusCode < 300 ? 'noindex' : `HTTP ${statusCode}`;
		const until = isByScript ? 'a script has done that for a whole interval' : `a retry also gives ${said}`;
		const failure = refusal(outcome, `crawlers keep the stored page until ${until}`);
		const waitMs = confirmedFrom - now;
		return {
			outcome: { ...failure, retryAfterMs: waitMs <= CONFIRMATION_GAP_MS ? waitMs : undefined },
			// The retry must happen, even if this was the page's last attempt.
			isForgiven: !earlier || earlier.grantedAt < grantTimeOfPage(good) || undefined,
			pageAction: { verdict: { statusCode, headers, reason, at: firstGivenAt, grantedAt, isConfirmed: false } },
		};
	}
	// `GET page` answers with the last page of a URL that redirects, so crawlers need its verdict once they are served.
	const keepsPage = page !== undefined && headers.location !== undefined;
	const verdict =
		isForCrawlers || keepsPage || earlier ? { ...given, at: now, grantedAt, isConfirmed: true } : undefined;
	const pageAction: PageAction = { verdict, page: page && (keepsPage ? 'amend' : 'drop'), head: { isDisplaced: true } };
	return { outcome, pageAction, isDisplacing: good !== undefined };
}

/** A redirect's query is left out of the comparison, since an origin may put a new session id into each. */
function isRepeatOf(earlier: StoredVerdict | undefined, given: Verdict, page: PageHead): earlier is StoredVerdict {
	const targetOf = ({ headers }: Verdict): string | undefined => headers.location?.split('?', 1)[0];
	if (!earlier || earlier.grantedAt < grantTimeOfPage(page)) return false;
	return earlier.statusCode === given.statusCode && targetOf(earlier) === targetOf(given);
}

function refusal({ statusCode, redirectedTo }: JobOutcome, cause: string): JobOutcome {
	const error = redirectedTo === undefined ? cause : `redirected to ${quote(redirectedTo)}: ${cause}`;
	return { outcome: 'failed', error, statusCode, redirectedTo };
}
