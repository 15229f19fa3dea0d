import { splitCacheKey } from '../../protocol/cache-key.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import { defineCommand } from '../cluster/commands.ts';
import { runOnOwner } from '../cluster/routing.ts';
import { readAnySpelling } from '../schedule/find.ts';
import { rankNodes } from '../domain/ownership.ts';
import { intervalFieldsOf, normalizeRow, type Row, type SlottedRow, type StoredRow } from '../domain/row.ts';
import { configuredInterval, refuseIfExcluded, ruleFor } from '../domain/rules.ts';
import { cadenceOf, scoreOf, weightOf } from '../domain/score.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { snapshotOf, type Occurrence } from '../domain/row-snapshot.ts';
import { slotAfter } from '../domain/slots.ts';
import type { Context } from '../sync/context.ts';
import type { Block } from '../../protocol/hosts.ts';
import type { Explanation } from '../../protocol/explain.ts';
import { cadencesLate } from '../memory/index.ts';
import { explainServing, type ServingFacts } from '../serving/status.ts';
import { measureFlow } from '../status/capacity.ts';
import { explainInterval, KEEPS_CADENCE } from '../cadence/explain.ts';
import { explainChecks } from '../checks/explain.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { rounded, sayCount, sayDuration, sayNumber } from '../../protocol/words.ts';
import { isAtRest, phaseOf } from '../domain/phase.ts';
import { standingNow, stateOf } from '../lists/page-facts.ts';
import { readHoldings } from '../pages/holdings.ts';
import { explainAccount } from '../history/accounts.ts';

type Facts = Omit<
	Explanation,
	| 'reason'
	| 'checks'
	| 'lastChange'
	| 'standing'
	| 'acceptedLoss'
	| 'partial'
	| 'warnings'
	| 'account'
	| keyof ServingFacts
>;

const EXPLAIN = defineCommand({ name: 'explain', run: explainRow });

/** Explains the row of the first device that has one. */
export function explain(context: Context, asked: PageRequest): Promise<Explanation> {
	return readAnySpelling(context, asked, async (page) => {
		const keys = pagesOf(page, context.options()).map(keyOfPage);
		for (const key of keys) {
			const explanation = await runOnOwner(context, EXPLAIN, key, () => key);
			if (explanation) return explanation;
		}
		refuseIfExcluded(context.options(), page.url, 404);
		throw new HttpError(404, `${quote(keys[0])} is not scheduled`);
	});
}

export async function explainRow(context: Context, key: string): Promise<Explanation | undefined> {
	const [stored] = await context.store.schedule.read([key]);
	if (!stored) return undefined;
	const now = context.clock.now();
	const { cacheKey, state, ...facts } = gather(context, key, stored, now);
	if (context.invalidations.isBehind) await context.invalidations.refresh();
	const holdings = await readHoldings(context.store, key, stored);
	const { row, page } = holdings;
	const { lastChange: change, acceptedLoss = null } = page ?? {};
	const trace = acceptedLoss
		? ` Its page was suspect, and was accepted because it kept coming: ${acceptedLoss.loss}.`
		: '';
	return {
		cacheKey,
		state,
		reason: reasonFor({ cacheKey, state, ...facts }, context, now) + trace + noteOnOrigin(row),
		standing: standingNow(context, holdings),
		...facts,
		...(await explainServing(context, cacheKey, row)),
		lastChange: change ? { at: change.at, input: change.input && maskPasswords(change.input) } : null,
		acceptedLoss,
		partial: page?.partial ?? [],
		warnings: page?.warnings ?? [],
		account: await explainAccount(context, key),
		checks: row ? await explainChecks(context, row, page) : null,
	};
}

function gather(context: Context, key: string, stored: StoredRow, now: number): Facts {
	const row = normalizeRow(key, stored);
	const { occurrence } = snapshotOf(key, stored, now, context.options());
	const facts = factsOfRow(context, key, row ?? intervalFieldsOf(stored));
	facts.state = stateOf(context, key, stored);
	if (!row || !occurrence) return facts;

	const { dueAt, requestedAt, headStart } = occurrence;
	const { lease, blockedBy } = context.memory.stats.leaseAndBlockOf(key, occurrence.host);
	facts.nextSlot = nextSlotOf(row, facts.interval, now);
	facts.intervalReason = explainInterval(context, row);
	// Only a scan of many rows leaves out the lease of a row that was moved to a later time.
	if (!lease && isAtRest(phaseOf(row, now))) return { ...facts, blockedBy, estimatedWaitMs: dueAt - now };
	facts.cadencesLate = rounded(cadencesLate(dueAt, facts.interval, now));
	if (requestedAt === undefined) {
		facts.score = rounded(scoreOf(weightOf(cadenceOf(occurrence), context.options()), dueAt, now, headStart));
	}
	if (lease) return { ...facts, state: 'leased', lease };
	if (facts.state === 'retrying')
		return { ...facts, blockedBy, retryAt: row.retryAt!, estimatedWaitMs: row.retryAt! - now };
	const state = blockedBy ? 'blocked' : 'ready';
	return { ...facts, ...placeOf(context, key, occurrence, blockedBy), blockedBy, state };
}

/** An adapted page has no fixed slots, so its next one follows from its due time. */
function nextSlotOf(row: SlottedRow, intervalMs: number, now: number): number | null {
	if (row.oneOff) return null;
	if (row.adaptedInterval === undefined) return slotAfter(row.slotAnchor, intervalMs, now);
	return Math.max(row.nextRenderTime, slotAfter(row.nextRenderTime, intervalMs, now));
}

type Place = Pick<Explanation, 'rank' | 'isRankExact' | 'estimatedWaitMs'>;

function placeOf(context: Context, key: string, occurrence: Occurrence, blockedBy: Block | null): Place {
	const { rank, isRankExact, hostWaitMs } = context.memory.stats.placeOf(key, occurrence, context.options());
	const { recent, windowMs } = measureFlow(context);
	const now = context.clock.now();
	const fleetWaitMs = (rank * Math.max(SECOND_MS, windowMs)) / recent.grants;
	const blockedMs = blockedBy?.cause.endsWith('paused') ? Infinity : (blockedBy?.until ?? now) - now;
	const waitMs = Math.max(0, blockedMs) + Math.max(fleetWaitMs, hostWaitMs);
	return { rank, isRankExact, estimatedWaitMs: Number.isFinite(waitMs) ? Math.round(waitMs) : null };
}

function factsOfRow({ node, memory, options }: Context, cacheKey: string, row: Partial<Row>): Facts {
	const { intervalMs, source } = configuredInterval(options(), { ...row, cacheKey });
	return {
		cacheKey,
		state: 'invalid',
		...splitCacheKey(cacheKey),
		owner: rankNodes(cacheKey, memory.cluster.view?.owners ?? [])[0] ?? node,
		nextRenderTime: row.nextRenderTime ?? null,
		nextSlot: null,
		interval: row.adaptedInterval ?? intervalMs,
		configuredInterval: intervalMs,
		intervalReason: KEEPS_CADENCE,
		intervalSource: source,
		fromSitemap: row.fromSitemap ?? false,
		isDiscovered: row.crawledAt !== undefined,
		requestedAt: row.requestedAt ?? null,
		attempts: row.attempts ?? 0,
		retryAt: null,
		score: null,
		cadencesLate: null,
		rank: null,
		isRankExact: null,
		estimatedWaitMs: null,
		lease: null,
		blockedBy: null,
		lastOutcome: row.lastOutcome ?? null,
		lastError: row.lastError === undefined ? null : maskPasswords(row.lastError),
		lastStatusCode: row.lastStatusCode ?? null,
		redirectedTo: row.redirectedTo ?? null,
		lastEndedAt: row.lastEndedAt ?? null,
		lastRenderedAt: row.lastRenderedAt ?? null,
		failingSince: row.failingSince ?? null,
	};
}

function reasonFor(facts: Facts, { options }: Context, now: number): string {
	const { state, lease, blockedBy, lastError, rank, estimatedWaitMs } = facts;
	const wait = sayDuration(estimatedWaitMs ?? 0);
	const error = lastError === null ? '' : ` The last error was ${quote(lastError)}.`;
	const block = blockedBy ? ` Just now, ${blockedBy.detail}.` : '';
	const due = facts.requestedAt === null ? 'It is due' : 'Render-now was asked for';
	switch (state) {
		case 'invalid':
			return 'Its row has no usable nextRenderTime, so it is never rendered. Schedule it again.';
		case 'excluded':
			return `The rule ${quote(ruleFor(options(), facts.url)?.match)} excludes it, so it is neither rendered nor served.`;
		case 'leased': {
			const holder = lease!.holder === null ? 'A renderer' : `The renderer ${quote(lease!.holder)}`;
			const left = sayDuration(lease!.expiresAt - now);
			return `${holder} has had it for ${sayDuration(now - lease!.grantedAt)}, and has ${left} left to finish.`;
		}
		case 'parked':
			return `It is parked because it ${causeOfParking(facts)}, and will be checked again ${estimatedWaitMs === null ? 'after a hit' : `in ${wait}`}.`;
		case 'waiting':
			if (estimatedWaitMs === null) return 'Only crawlers asked for it, so it is rendered again only after a hit.';
			if (facts.failingSince === null) return `It is not due for another ${wait}.${noteOnCadence(facts)}${block}`;
			return `Its last attempts failed, so it waits ${wait} for its next turn.${error}${block}`;
		case 'retrying': {
			const used = `${facts.attempts} of ${sayCount(options().maxAttempts, 'attempt')} used`;
			return `It failed, and will be retried in ${wait}, with ${used}.${error}${block}`;
		}
		case 'blocked':
			return `${due}, but ${blockedBy!.detail}.`;
		case 'ready': {
			const place = `${facts.isRankExact ? '' : 'about '}number ${sayNumber(rank!)} in line`;
			if (estimatedWaitMs === null) return `${due}, and it is ${place}, but no render started in the last minute.`;
			return `${due}, and it is ${place}. It should start in about ${wait}.`;
		}
	}
}

function noteOnOrigin(row: Row | undefined): string {
	if (row?.redirectedFrom === undefined) return '';
	return ` It was added because ${quote(row.redirectedFrom)} redirects to it for good, and while that is scheduled it comes back if it is removed.`;
}

function noteOnCadence({ interval, configuredInterval }: Facts): string {
	if (interval === configuredInterval) return '';
	return ` Adaptive cadence has changed its interval from ${sayDuration(configuredInterval)} to ${sayDuration(interval)}.`;
}

function causeOfParking({ lastOutcome, lastStatusCode, redirectedTo }: Facts): string {
	const status = lastStatusCode === null ? '' : ` (HTTP ${lastStatusCode})`;
	if (lastOutcome !== 'moved') return `was not indexable${status}`;
	return `has moved for good${redirectedTo ? ` to ${quote(redirectedTo)}` : ''}${status}`;
}
