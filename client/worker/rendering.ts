import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { statusOfPage } from '../../protocol/examine-page.ts';
import { summarize } from '../../protocol/page-summary.ts';
import { rootCauseOf } from '../connection.ts';
import type { Job, Result } from '../types.ts';
import type { Render, Rendering, WorkerSettings } from './options.ts';
import { whenAborted, withTimeout } from './waiting.ts';

export interface Report {
	result: Result;
	content?: Uint8Array;
}

/** Keeps a whole batch of results within the limit of one request. */
const MAX_RESULT_BYTES = 128 * 1024;
const MAX_MESSAGE_LENGTH = 1000;
/** Even in gzip, a longer one would be too large for the node to keep. */
const MAX_REFUSED_LENGTH = 8_000_000;
const compress = promisify(gzip);

/** Turns whatever `render` returns or throws into a report. A render that ignores its signal is not waited for. */
export async function renderJob({ render, timeoutMs }: WorkerSettings, job: Job, cancel: AbortSignal): Promise<Report> {
	const startedAt = performance.now();
	try {
		const rendered = await withTimeout(timeoutMs, cancel, async (signal) =>
			Promise.race([render(job, signal), whenAborted(signal).then(() => signal.throwIfAborted())]),
		);
		return await toReport(job, { renderTime: Math.round(performance.now() - startedAt), ...asRendering(rendered) });
	} catch (error) {
		return failureReport(job, error);
	}
}

export function failureReport({ id }: Job, error: unknown): Report {
	const name = error instanceof Error ? error.name : undefined;
	return {
		result: { id, outcome: 'error', error: { name, message: rootCauseOf(error).slice(0, MAX_MESSAGE_LENGTH) } },
	};
}

function asRendering(rendered: Awaited<ReturnType<Render>>): Rendering {
	if (typeof rendered === 'string' || rendered instanceof Uint8Array) return { content: rendered };
	if (rendered === undefined || rendered === null) return {};
	// A Response has none of a result's fields, and would pass for a success with nothing to store.
	if (typeof rendered === 'object' && !(rendered instanceof Response)) return rendered;
	throw new TypeError('render must return the content, an object such as { statusCode, headers, content }, or nothing');
}

async function toReport({ id, render }: Job, rendering: Rendering): Promise<Report> {
	const { content, refusedHtml, headers: given, ...fields } = rendering;
	const entries = given instanceof Headers ? [...given] : Object.entries(given ?? {});
	const headers = Object.fromEntries(entries.filter(([name]) => name.toLowerCase() !== 'content-encoding'));
	const result = { ...fields, id, outcome: rendering.outcome ?? outcomeOf(rendering), headers };
	if (rendering.error instanceof Error) result.error = rootCauseOf(rendering.error);
	if (Buffer.byteLength(JSON.stringify(result)) > MAX_RESULT_BYTES) {
		throw new RangeError(`the result, without its content, is larger than the limit of ${MAX_RESULT_BYTES} bytes`);
	}
	if (refusedHtml && refusedHtml.length <= MAX_REFUSED_LENGTH) {
		return { result: { ...result, headers: { 'content-encoding': 'gzip' } }, content: await compress(refusedHtml) };
	}
	// Crawlers are also shown a page that is gone, or says `noindex`.
	const isKept = result.outcome === 'rendered' || (result.outcome === 'non-indexable' && render?.forCrawlers);
	if (result.outcome === 'rendered' && content?.length === 0) throw new Error('the page is empty');
	if (!isKept || !content || content.length === 0) return { result };
	headers['content-encoding'] = 'gzip';
	const bytes =
		typeof content === 'string'
			? Buffer.from(content)
			: Buffer.from(content.buffer, content.byteOffset, content.length);
	const compressing = compress(bytes);
	const type = entries.findLast(([name]) => name.toLowerCase() === 'content-type')?.[1] ?? undefined;
	result.summary = summarize(statusOfPage(result.statusCode ?? undefined), type?.toString(), bytes);
	return { result, content: await compressing };
}

function outcomeOf({ error, redirectedTo, isIndexable, content }: Rendering): Result['outcome'] {
	if (error) return 'error';
	if (redirectedTo && !content) return 'redirected';
	return isIndexable === false ? 'non-indexable' : 'rendered';
}
