/** Rendering in Chromium. */
import type { Job } from '../../client/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import { deviceOf } from '../devices.ts';
import type { RecordedRendering, RecordingRender } from '../renderer.ts';
import type { Account } from './account.ts';
import { AssetCache } from './asset-cache.ts';
import { BrowserGone } from './devtools.ts';
import { findChromium } from './find-chromium.ts';
import type { BrowserOptions } from './options.ts';
import { screenshotOf, screenshotOfStored } from './screenshots.ts';
import type { Tab } from './tab.ts';
import { TabPool } from './tab-pool.ts';
import { Visit } from './visit.ts';

export interface Inspection {
	rendering: RecordedRendering;
	account: Account;
	/** Screenshots of the page as it ended, and of what is stored. */
	live?: Buffer;
	stored?: Buffer;
}

export interface Browser {
	render: RecordingRender;
	/** As `render`, but a failure is a result too. */
	inspect(job: Job, signal: AbortSignal, takesScreenshots: boolean): Promise<Inspection>;
	chromeVersion: string;
	close(): Promise<void>;
}

const MEMORY_PER_PAGE_MB = 512;
const MIN_DEFAULT_MEMORY_MB = 2048;
/** A page is given up just before the worker would, so that the error can say what it was waiting for. */
const TIMEOUT_MARGIN_MS = 100;

export async function openBrowser(options: BrowserOptions): Promise<Browser> {
	const defaultMemoryMb = Math.max(MIN_DEFAULT_MEMORY_MB, MEMORY_PER_PAGE_MB * (options.concurrency ?? 0));
	const pool = await TabPool.open({
		executablePath: requireChromium(options.chromium),
		args: options.chromiumArg ?? [],
		sandbox: options.sandbox,
		loadsImages: options.load?.includes('images') ?? false,
		hangMs: options.hangMs,
		maxMemoryBytes: (options.maxBrowserMemory ?? defaultMemoryMb) * 2 ** 20,
	});
	const shared = { hostHeaders: options.hostHeaders ?? [], load: options.load ?? [], assets: new AssetCache() };

	async function renderInTab(
		job: Job,
		signal: AbortSignal,
		deadline: number,
		notBefore: number,
	): Promise<RecordedRendering> {
		const tab = await pool.take(deviceOf(job.deviceType));
		const visit = new Visit(tab, job, { ...shared, notBefore });
		let mayReuse = false;
		try {
			const rendering = await visit.run(signal, deadline);
			mayReuse = !options.freshContext && !visit.leftRequestsOut;
			return rendering;
		} finally {
			pool.giveBack(tab, mayReuse);
		}
	}

	const deadlineFromNow = (): number => performance.now() + (options.timeoutMs ?? Infinity) - TIMEOUT_MARGIN_MS;

	async function inNewTab<Result>(job: Job, work: (tab: Tab) => Promise<Result>): Promise<Result> {
		const tab = await pool.take(deviceOf(job.deviceType));
		return work(tab).finally(() => pool.giveBack(tab, false));
	}

	return {
		async inspect(job, signal, takesScreenshots): Promise<Inspection> {
			const inspection = await inNewTab(job, async (tab): Promise<Inspection> => {
				const visit = new Visit(tab, job, { ...shared, notBefore: job.dueAt });
				const inTime = AbortSignal.any([signal, AbortSignal.timeout(2 * (options.timeoutMs ?? MINUTE_MS))]);
				const rendering = await visit
					.run(inTime, deadlineFromNow())
					.catch((error: unknown): RecordedRendering => ({ outcome: 'error', error: messageOf(error) }));
				const { account } = visit;
				return {
					rendering,
					account,
					live: takesScreenshots && visit.hasDocument ? await screenshotOf(tab) : undefined,
				};
			});
			const { content } = inspection.rendering;
			if (!takesScreenshots || typeof content !== 'string') return inspection;
			return {
				...inspection,
				stored: await inNewTab(job, (tab) => screenshotOfStored(tab, job.url, content, shared.load)),
			};
		},
		async render(job, signal, notBefore): Promise<RecordedRendering> {
			const deadline = deadlineFromNow();
			// The death of a browser costs the pages that were in it no attempt, unless it happens to them twice.
			return renderInTab(job, signal, deadline, notBefore).catch((error: unknown) => {
				if (!(error instanceof BrowserGone) || signal.aborted) throw error;
				return renderInTab(job, signal, deadline, notBefore);
			});
		},
		chromeVersion: await pool.chromeVersion(),
		close: () => pool.close(),
	};
}

function requireChromium(named: string | undefined): string {
	const path = findChromium(named);
	if (path !== undefined) return path;
	throw new Error(
		named === undefined
			? 'found no Chromium or Chrome on PATH; install one, or name it with --chromium'
			: `--chromium: ${named} is not a program`,
	);
}
