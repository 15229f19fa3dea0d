import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { Job } from '../../protocol/jobs.ts';
import type { Options } from '../../protocol/options.ts';
import { toJobId } from '../domain/job-id.ts';
import { renderSettingsOf, ruleForKey } from '../domain/rules.ts';
import type { Grant } from '../memory/index.ts';
import type { Context } from '../sync/context.ts';
import type { Claim } from './waiting-claims.ts';
import { checksFor } from '../checks/job-checks.ts';
import { releaseLeases } from './leases.ts';
import { messageOf } from '../../protocol/errors.ts';
import { areChecksOn } from '../domain/checks.ts';
import type { PageHead } from '../domain/page.ts';
import { normalizeRow } from '../domain/row.ts';
import type { Holdings } from '../domain/standing.ts';
import { historyOf } from '../history/job-history.ts';
import { awaitCanaries } from '../deploys/await-canaries.ts';

/** Leases this node's most urgent due pages. `callbackOrigin` is where their results are to be sent. */
export async function claim(
	context: Context,
	{ limit, waitMs, isGone, worker, checks, history }: Claim,
	callbackOrigin: string,
): Promise<Job[]> {
	const granted = await context.claims.claim({ limit, waitMs, isGone, worker, askedAt: context.clock.monotonic() });
	const grants = context.options().rules.length === 0 ? granted : await withoutExcluded(context, granted);
	const jobs = grants.map((grant) => toJob(grant, callbackOrigin, context.options()));
	await addPast(context, jobs, { checks, history });
	return jobs;
}

/** Gives the jobs their `check` and their `history`, from one read of each stored page. */
export async function addPast(
	context: Context,
	jobs: Job[],
	{ checks, history }: Pick<Claim, 'checks' | 'history'>,
): Promise<void> {
	const hasChecks = checks && areChecksOn(context.options());
	if (jobs.length === 0 || !(hasChecks || history)) return;
	try {
		const holdings = await readPages(
			context,
			jobs.map(({ cacheKey }) => cacheKey),
		);
		if (history && hasChecks) await awaitCanaries(context, holdings);
		const histories = history ? await Promise.all(holdings.map((one) => historyOf(context, one))) : [];
		for (const [index, job] of jobs.entries()) job.history = histories[index];
		const given = hasChecks ? await checksFor(context, holdings, history) : [];
		for (const [index, check] of given.entries()) jobs[index].check = check;
	} catch (error) {
		// The jobs are leased already, and a full render is always right.
		context.log.warn('could not read the stored pages for a claim', messageOf(error));
	}
}

async function readPages({ store, invalidations }: Context, keys: string[]): Promise<Holdings<PageHead>[]> {
	if (invalidations.isBehind) await invalidations.refresh();
	const rows = await store.schedule.read(keys);
	const pages = await Promise.all(keys.map((key) => store.pages.read(key)));
	return keys.map((key, index) => ({ key, row: normalizeRow(key, rows[index]), page: pages[index] }));
}

/** Memory still holds the rows of a new `exclude` until the sweep that follows the edit has reached them. */
async function withoutExcluded(context: Context, grants: Grant[]): Promise<Grant[]> {
	const excluded = new Set(grants.filter(({ key }) => ruleForKey(context.options(), key)?.exclude));
	if (excluded.size === 0) return grants;
	await releaseLeases(
		context,
		[...excluded].map(({ token, key }) => toJobId(token, key)),
	);
	return grants.filter((grant) => !excluded.has(grant));
}

function toJob(
	{ token, key, dueAt, attempt, expiresAt, fromSitemap }: Grant,
	callbackOrigin: string,
	options: Options,
): Job {
	const { url, deviceType } = splitCacheKey(key);
	const id = toJobId(token, key);
	const render = renderSettingsOf(options, url);
	return {
		id,
		cacheKey: key,
		url,
		deviceType,
		dueAt,
		attempt,
		expiresAt,
		isFromSitemap: fromSitemap,
		callbackOrigin,
		render,
	};
}
