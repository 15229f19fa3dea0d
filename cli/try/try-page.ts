/** Renders one page as a worker would for a node, and judges the result as that node would. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Job, Rendering } from '../../client/index.ts';
import { renderSettingsOf, ruleFor } from '../../plugin/domain/rules.ts';
import { ruleToPaste, type Account } from '../../protocol/account.ts';
import { toCacheKey } from '../../protocol/cache-key.ts';
import { quote } from '../../protocol/errors.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';
import { isListedUrl } from '../../protocol/host-list.ts';
import type { UncheckableReason } from '../../protocol/inputs.ts';
import type { Options } from '../../protocol/options.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { isFailureCode } from '../../protocol/status-codes.ts';
import type { Browser, Inspection } from '../../renderer/browser/index.ts';
import { fetchPage } from '../../renderer/fetch-page.ts';
import type { HeaderMap } from '../../renderer/http.ts';
import { isHtml } from '../../renderer/verdict.ts';
import { readFacts, warningsOf, type PageFacts } from './page-facts.ts';

export interface TrySetup {
	browser: Browser;
	/** Undefined stands for a node that serves each page's host. */
	options: Options | undefined;
	hostHeaders: readonly HostHeader[];
	timeoutMs: number;
	device?: string;
	out?: string;
	signal: AbortSignal;
}

export interface Trial extends Account {
	url: string;
	deviceType: string;
	outcome: 'rendered' | 'redirected' | 'non-indexable' | 'failed';
	statusCode: number | null;
	reason?: string;
	redirectedTo?: string;
	checkable: boolean;
	uncheckable?: UncheckableReason;
	/** An entry for `rules` that would help with the request which is at fault. */
	rule?: string;
	page: PageFacts | null;
	unrendered: PageFacts | null;
	warnings: string[];
	files: string[];
}

const NO_ACCOUNT: Account = { durationMs: 0, waits: [], requests: [], errors: [] };

/** `number` starts the names of its files. */
export async function tryPage(url: string, setup: TrySetup, number: number): Promise<Trial> {
	const { browser, options, out, signal } = setup;
	const job = toJob(url, setup);
	const rule = options && ruleFor(options, url);
	const inspection: Inspection = rule?.exclude
		? { rendering: { outcome: 'error', error: `the rule ${quote(rule.match)} excludes it` }, account: NO_ACCOUNT }
		: await browser.inspect(job, signal, out !== undefined);
	const { account, rendering } = inspection;
	const page = factsOf(rendering, url);
	const { outcome, reason } = judge(rendering);
	return {
		url: maskPasswords(url),
		deviceType: job.deviceType,
		outcome,
		statusCode: rendering.reason === 'client-redirect' ? 302 : (rendering.statusCode ?? null),
		reason: reason && maskPasswords(reason),
		redirectedTo: rendering.redirectedTo && maskPasswords(rendering.redirectedTo),
		checkable: rendering.record !== undefined,
		uncheckable: rendering.uncheckable,
		rule: account.remedy && ruleToPaste(rule?.match ?? patternOfPage(url), account.remedy),
		page,
		unrendered: page && (await readUnrendered(job, setup)),
		warnings: [...(page ? warningsOf(page, url) : []), ...warningsOfNode(job, rendering, options)],
		files: out === undefined ? [] : await writeFiles(join(out, nameOf(url, number)), inspection, page !== null),
		...account,
	};
}

function toJob(url: string, { options, device, timeoutMs }: TrySetup): Job {
	const deviceType = device ?? options?.deviceTypes[0] ?? 'desktop';
	const render = options ? renderSettingsOf(options, url) : { forCrawlers: true, allowedHosts: [new URL(url).host] };
	const dueAt = Date.now();
	const grant = {
		id: 'try',
		attempt: 1,
		dueAt,
		expiresAt: dueAt + timeoutMs,
		isFromSitemap: false,
		callbackOrigin: '',
	};
	return { ...grant, cacheKey: toCacheKey(url, deviceType), url, deviceType, render, check: {} };
}

function judge({ outcome, statusCode, error, reason, content }: Rendering): Pick<Trial, 'outcome' | 'reason'> {
	if (outcome === 'error') return { outcome: 'failed', reason: String(error) };
	if (isFailureCode(statusCode)) return { outcome: 'failed', reason: `the origin answered ${statusCode}` };
	if (outcome === 'redirected' || outcome === 'non-indexable') return { outcome, reason };
	return content?.length ? { outcome: 'rendered' } : { outcome: 'failed', reason: 'the page is empty' };
}

function factsOf({ content, headers = {} }: Rendering, url: string): PageFacts | null {
	const head = headers as HeaderMap;
	if (!content?.length || !isHtml(head)) return null;
	return readFacts(Buffer.from(content).toString(), url, head['x-robots-tag']);
}

async function readUnrendered(job: Job, { hostHeaders, signal, timeoutMs }: TrySetup): Promise<PageFacts | null> {
	const inTime = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
	return fetchPage(job, inTime, { hostHeaders }).then(
		(fetched) => factsOf(fetched, job.url),
		() => null,
	);
}

function warningsOfNode({ url }: Job, rendering: Rendering, options: Options | undefined): string[] {
	const headers = (rendering.headers ?? {}) as HeaderMap;
	const isFile = rendering.content !== undefined && !isHtml(headers);
	const hasChecksOff = options && (ruleFor(options, url)?.maxRenderAge ?? options.maxRenderAge) === 0;
	return [
		isFile && `It is not HTML but ${quote(headers['content-type'])}, and is stored as the origin sent it.`,
		options?.serving && !isListedUrl(url, options.serving.hosts) && 'Its host is not in serving.hosts.',
		hasChecksOff && rendering.record && 'Checks are off for it. Set maxRenderAge to save its renders.',
	].filter((warning) => typeof warning === 'string');
}

/** Pages in one folder tend to be made alike. */
function patternOfPage(url: string): string {
	const { pathname, search } = new URL(url);
	const folder = /^\/.+\/(?=[^/]+\/?$)/.exec(pathname)?.[0];
	return folder ? `${folder}*` : pathname + (search && '*');
}

function nameOf(url: string, number: number): string {
	const { host, pathname } = new URL(url);
	return `${number}-${host}${pathname}`.replace(/\W+/g, '-').slice(0, 100).replace(/-$/, '');
}

async function writeFiles(start: string, { rendering, live, stored }: Inspection, isPage: boolean): Promise<string[]> {
	const contents = { [isPage ? 'html' : 'bin']: rendering.content, 'live.png': live, 'stored.png': stored };
	const files = Object.entries(contents).flatMap(([end, content]) =>
		content ? { path: `${start}.${end}`, content } : [],
	);
	await mkdir(join(start, '..'), { recursive: true });
	for (const { path, content } of files) await writeFile(path, content);
	return files.map(({ path }) => path);
}
