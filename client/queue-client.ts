import type { FailingHosts } from '../protocol/failures.ts';
import type { ImportSettings } from '../protocol/import.ts';
import type { InvalidationList } from '../protocol/invalidation.ts';
import type { ClaimInput } from '../protocol/jobs.ts';
import type { PageTally } from '../protocol/page-list.ts';
import type { DroppedPages } from '../protocol/pages.ts';
import type { Queued } from '../protocol/schedule.ts';
import type { ImportReport } from '../protocol/sitemaps.ts';
import { Connection, toQueueError } from './connection.ts';
import type {
	Changed,
	ChangedInput,
	CrawlerLog,
	CrawlerLogQuery,
	Explanation,
	Invalidated,
	InvalidateInput,
	InvalidationProgress,
	Job,
	LeaseAnswer,
	Page,
	PageFilter,
	PageList,
	PagesQuery,
	PauseScope,
	PauseState,
	Removed,
	Result,
	ResultAnswer,
	ResultStatus,
	Scheduled,
	ScheduleRow,
	Status,
	SweepReport,
} from './types.ts';
import type { Accepted } from '../protocol/accidents.ts';

/** One node's routes. Each method makes one request, and throws a QueueError if that is refused or unanswered. */
export class QueueClient extends Connection {
	schedule(rows: readonly ScheduleRow[], signal?: AbortSignal): Promise<Scheduled> {
		return this.call('schedule', { rows }, signal);
	}

	remove(rows: readonly Page[], signal?: AbortSignal): Promise<Removed> {
		return this.call('remove', { rows: rows.map(pageOf) }, signal);
	}

	renderNow(page: Page, signal?: AbortSignal): Promise<Queued> {
		return this.call('render_now', pageOf(page), signal);
	}

	claim(claim: ClaimInput = {}, signal?: AbortSignal): Promise<Job[]> {
		return this.call('claim', claim, signal);
	}

	results(results: readonly Result[], signal?: AbortSignal): Promise<ResultAnswer[]> {
		return this.#batch('results', { results }, signal);
	}

	/** The content is sent as it is. If it is compressed, say how in the result's `content-encoding` header. */
	async jobResult(result: Result, content: string | Uint8Array = '', signal?: AbortSignal): Promise<ResultStatus> {
		const metadata = Buffer.from(JSON.stringify(result));
		const answer = await this.request('job_result', {
			method: 'POST',
			headers: { 'content-type': 'application/octet-stream', 'x-metadata-size': String(metadata.length) },
			body: Buffer.concat([metadata, typeof content === 'string' ? Buffer.from(content) : content]),
			signal,
		});
		return answer.headers.get('x-result-status') as ResultStatus;
	}

	extend(ids: readonly string[], signal?: AbortSignal): Promise<LeaseAnswer[]> {
		return this.#batch('extend', { ids }, signal);
	}

	release(ids: readonly string[], signal?: AbortSignal): Promise<LeaseAnswer[]> {
		return this.#batch('release', { ids }, signal);
	}

	pause(scope: PauseScope = {}, signal?: AbortSignal): Promise<PauseState> {
		return this.call('pause', scope, signal);
	}

	resume(scope: PauseScope = {}, signal?: AbortSignal): Promise<PauseState> {
		return this.call('resume', scope, signal);
	}

	pauses(signal?: AbortSignal): Promise<Pick<PauseState, 'pauses'>> {
		return this.call('pauses', undefined, signal);
	}

	/** Counts one batch of the failing pages. Pass its `next` as `after` until that is null. */
	failingHosts(after?: string, signal?: AbortSignal): Promise<FailingHosts> {
		return this.call(`failing_hosts?${new URLSearchParams(after ? { after } : {})}`, undefined, signal);
	}

	/** Has the node import a sitemap or a list: the one at a URL, or a file's bytes. */
	async import(source: URL | Uint8Array, settings: ImportSettings = {}, signal?: AbortSignal): Promise<ImportReport> {
		const query = new URLSearchParams({ anyHost: String(settings.anyHost ?? false) });
		if (settings.interval !== undefined) query.set('interval', String(settings.interval));
		if (source instanceof URL) query.set('url', source.href);
		const body = source instanceof URL ? undefined : Buffer.from(source);
		return (await (await this.request(`import?${query}`, { method: 'POST', body, signal })).json()) as ImportReport;
	}

	sweep(sweep: { full?: boolean } = {}, signal?: AbortSignal): Promise<SweepReport> {
		return this.call('sweep', sweep, signal);
	}

	status(signal?: AbortSignal): Promise<Status> {
		return this.call('status', undefined, signal);
	}

	/** A page that is not scheduled is a QueueError with the status 404. */
	explain(page: Page, signal?: AbortSignal): Promise<Explanation> {
		return this.call(`explain?${searchOf(pageOf(page))}`, undefined, signal);
	}

	/** The last good render, with the status that it had. Undefined if none is stored. */
	async page(page: Page, signal?: AbortSignal): Promise<Response | undefined> {
		const answer = await this.send(`page?${searchOf(pageOf(page))}`, { signal, redirect: 'manual' });
		if (answer.headers.has('x-rendered-at')) return answer;
		const error = await toQueueError(answer, 'page');
		if (error.status === 404) return undefined;
		throw error;
	}

	/** One part of the list. Pass its `next` as `after` until that is null. */
	pages(query: PagesQuery = {}, signal?: AbortSignal): Promise<PageList> {
		return this.call(`pages?${searchOf(query)}`, undefined, signal);
	}

	/** The whole list as CSV, which streams. */
	pagesCsv(filter: PageFilter = {}, signal?: AbortSignal): Promise<Response> {
		return this.request(`pages?${searchOf({ ...filter, format: 'csv' })}`, { signal });
	}

	/** It makes a request for every half second that the server reads. */
	async countPages(filter: PageFilter = {}, signal?: AbortSignal): Promise<number> {
		let count = 0;
		let after: string | null = null;
		do {
			const step: PageTally = await this.call(`page_count?${searchOf({ ...filter, after })}`, undefined, signal);
			count += step.count;
			after = step.next;
		} while (after !== null);
		return count;
	}

	invalidate(invalidation: InvalidateInput, signal?: AbortSignal): Promise<Invalidated> {
		return this.call('invalidate', invalidation, signal);
	}

	/** Has every page checked that was made from one of these URLs or patterns. */
	changed(change: ChangedInput, signal?: AbortSignal): Promise<Changed> {
		return this.call('changed', change, signal);
	}

	accept(accident: { host: string }, signal?: AbortSignal): Promise<Accepted> {
		return this.call('accept', accident, signal);
	}

	crawlerLog(query: CrawlerLogQuery = {}, signal?: AbortSignal): Promise<CrawlerLog> {
		return this.call(`crawler_log?${searchOf(query)}`, undefined, signal);
	}

	/** The latest first. */
	async invalidations(signal?: AbortSignal): Promise<InvalidationProgress[]> {
		return (await this.call<InvalidationList>('invalidations', undefined, signal)).invalidations;
	}

	/** Deletes this node's stored pages that have no row. It makes a request for every 50,000 stored pages. */
	async dropOrphans(signal?: AbortSignal): Promise<{ dropped: number }> {
		let dropped = 0;
		let after: string | null = null;
		do {
			const step: DroppedPages = await this.call('drop_orphans', { after }, signal);
			dropped += step.dropped;
			after = step.next;
		} while (after !== null);
		return { dropped };
	}

	/** In Prometheus's text format. */
	async metrics(signal?: AbortSignal): Promise<string> {
		return (await this.request('metrics', { signal })).text();
	}

	get dashboardUrl(): string {
		return `${this.url}/render_queue/dashboard`;
	}

	async #batch<Answer>(route: string, body: object, signal?: AbortSignal): Promise<Answer[]> {
		return (await this.call<{ results: Answer[] }>(route, body, signal)).results;
	}
}

/** Callers may pass a job or a row as a page, and the routes would refuse its other fields. */
function pageOf({ url, deviceType }: Page): Page {
	return { url, deviceType };
}

/** Leaves out the fields that are not set. */
function searchOf(fields: object): URLSearchParams {
	const entries = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
	return new URLSearchParams(entries.map(([name, value]): [string, string] => [name, String(value)]));
}
