/** The plugin as resources/ sees it. To add an operation, write it in its capability's folder, and give it a line in `api`. */
import { currentRuntime, type Runtime } from './app/runtime.ts';
import type { Context } from './sync/context.ts';
import { changed } from './changes/changed.ts';
import { claim } from './jobs/claim.ts';
import { drain } from './cluster/drain.ts';
import { explain } from './explain/explain.ts';
import { keptPage, reportOnPage } from './explain/page-report.ts';
import { exportRows } from './schedule/export.ts';
import { failingHosts, failures, retry } from './lists/failures.ts';
import { find } from './schedule/find.ts';
import { invalidate, listInvalidations } from './invalidation/invalidate.ts';
import { complete, completeWithContent, extend, release } from './jobs/commands.ts';
import { countPages, listPages } from './lists/list-pages.ts';
import { page } from './pages/read-page.ts';
import { renderNow } from './schedule/render-now.ts';
import { remove, schedule } from './schedule/schedule.ts';
import { dropOrphanPages } from './pages/orphans.ts';
import { systemClock } from './ports/clock.ts';
import { setPaused } from './jobs/pauses.ts';
import { readCrawlerHistory } from './serving/crawler-history.ts';
import { readCrawlerLog } from './serving/crawler-log.ts';
import { recache } from './serving/recache.ts';
import type { LoggedRequest } from './memory/index.ts';
import { importOnce } from './sitemaps/import-once.ts';
import { readSitemapOutcomes } from './sitemaps/refresher.ts';
import { toPrometheusText } from './status/metrics.ts';
import { readSeries } from './status/metrics-sampler.ts';
import { readOverview } from './status/overview.ts';
import { askForSweep } from './sweep/requests.ts';
import { accept, listAccidents } from './accidents/inquiries.ts';
import { countRemaining } from './invalidation/remaining.ts';
import { holdPresence } from './jobs/presence.ts';
import { readClusterRisks } from './status/cluster-risks.ts';
import { readAttention } from './attention/attention.ts';
import { checkNow } from './changes/check-now.ts';

export { errorLog, mount, PACKAGE_DIRECTORY, queueStatusTable, servingOptions } from './app/runtime.ts';
export { failuresToCsv, PAGE_FORMATS } from './lists/csv.ts';
export { isUnmodified, weakTag } from './pages/validators.ts';
export type { Servable } from './serving/look-up.ts';
export type { Served } from './serving/page-server.ts';
export { METRICS_TYPE } from './status/metrics.ts';

/** During a start or a rebuild the call waits for the scheduler, and ends in a 503 if that takes too long. */
function whenReady<Args extends unknown[], Result>(
	operation: (context: Context, ...args: Args) => Result | Promise<Result>,
): (...args: Args) => Promise<Result> {
	return async (...args) => {
		const { supervisor } = currentRuntime();
		return operation((supervisor.scheduler ?? (await supervisor.whenReady())).context, ...args);
	};
}

/** The call waits for nothing. It has the options and the tables, but shared memory may be missing. */
function atOnce<Args extends unknown[], Result>(
	operation: (runtime: Runtime, ...args: Args) => Result,
): (...args: Args) => Result {
	return (...args) => operation(currentRuntime(), ...args);
}

/** A refusal is an `HttpError`. Every operation throws a 503 that names the cause if the plugin could not start. */
export const api = {
	// In a cluster, these reach whichever nodes own the rows.
	schedule: whenReady(schedule),
	importOnce: whenReady(importOnce),
	remove: whenReady(remove),
	renderNow: whenReady(renderNow),
	checkNow: whenReady(checkNow),
	attention: whenReady(readAttention),
	retry: whenReady(retry),
	complete: whenReady(complete),
	completeWithContent: whenReady(completeWithContent),
	extend: whenReady(extend),
	release: whenReady(release),
	page: whenReady(page),
	explain: whenReady(explain),
	reportOnPage: whenReady(reportOnPage),
	keptPage: whenReady(keptPage),
	exportRows: whenReady(exportRows),
	listPages: whenReady(listPages),
	countPages: whenReady(countPages),
	countRemaining: whenReady(countRemaining),
	risks: whenReady(readClusterRisks),
	drain: whenReady(drain),
	recache: whenReady(recache),
	crawlerLog: whenReady(readCrawlerLog),

	// This node answers these by itself.
	claim: whenReady(claim),
	presence: whenReady(holdPresence),
	accidents: whenReady(listAccidents),
	find: whenReady(find),
	failures: whenReady(failures),
	failingHosts: whenReady(failingHosts),
	pauses: whenReady((context) => context.store.pauses.read()),
	invalidations: whenReady(listInvalidations),
	changed: whenReady(changed),
	accept: whenReady(accept),
	setPaused: whenReady(setPaused),
	sweep: whenReady(askForSweep),
	dropOrphans: whenReady(dropOrphanPages),
	status: whenReady(readOverview),
	crawlerHistory: whenReady(readCrawlerHistory),
	history: whenReady(readSeries),
	metrics: whenReady(async (context, routes: readonly string[]) =>
		toPrometheusText(await readOverview(context), context, routes),
	),

	// These also work while the scheduler starts or rebuilds.
	serve: atOnce(({ pageServer }, url: string, deviceType: string) => pageServer.serve(url, deviceType)),
	recordCrawlerRequest: atOnce(({ pageServer }, request: LoggedRequest) => pageServer.record(request)),
	options: atOnce(({ settings }) => settings.options),
	invalidate: atOnce((runtime, match: string, purge: boolean) => invalidate(runtime, systemClock, match, purge)),
	optionsProblem: atOnce(({ settings }) => settings.problem),
	sitemaps: atOnce(({ settings, store }) => readSitemapOutcomes(settings.options, store)),
	countRequest: atOnce(({ supervisor }, route: number, status: number) =>
		supervisor.scheduler?.context.memory.stats.countRequest(route, status),
	),
};
