/** Rendering in Chromium. */
import type { Job, Rendering } from '../../client/index.ts';
import type { Account } from '../../protocol/account.ts';
import { Checker } from '../checks/checker.ts';
import type { CheckingBrowser } from '../checks/with-checks.ts';
import { deviceOf } from '../devices.ts';
import { shortened, WaitLog } from './account.ts';
import { findChromium } from './find-chromium.ts';
import { ImageSizes } from './image-sizes.ts';
import type { BrowserOptions } from './options.ts';
import { Origins } from './origins.ts';
import { PageRenderer } from './page-renderer.ts';
import { screenshotOf, screenshotOfStored } from './screenshots.ts';
import { TabPool } from './tab-pool.ts';
import { Visits, type Errand } from './visits.ts';

export interface Inspection {
	rendering: Rendering;
	account: Account;
	/** Screenshots of the page as it ended, and of what is stored. */
	live?: Buffer;
	stored?: Buffer;
}

export interface Browser extends CheckingBrowser {
	/** As `render`, but with the whole account. */
	inspect(job: Job, signal: AbortSignal, takesScreenshots: boolean): Promise<Inspection>;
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
	const origins = new Origins(pool, options.chromiumArg ?? []);
	const checker = new Checker({
		hostHeaders: options.hostHeaders ?? [],
		chromeVersion: await pool.chromeVersion(),
		ask: (request, signal) => origins.ask(request, signal),
	});
	const renderer = new PageRenderer(new Visits(pool, options, checker.liars, new ImageSizes(checker.caller)), checker);

	function begin(): Pick<Errand, 'waits' | 'deadline'> {
		return { waits: new WaitLog(), deadline: performance.now() + (options.timeoutMs ?? Infinity) - TIMEOUT_MARGIN_MS };
	}

	async function showStored(job: Job, html: string): Promise<Buffer | undefined> {
		const tab = await pool.take(deviceOf(job.deviceType));
		return screenshotOfStored(tab, job.url, html, options.load ?? []).finally(() => pool.giveBack(tab, false));
	}

	return {
		checker,
		reachByBrowser: (origin) => origins.reachByBrowser(origin),
		async render(job, signal, freshness): Promise<Rendering> {
			const { rendering, account } = await renderer.render({ job, signal, freshness, ...begin() });
			const isTroubled = rendering.outcome === 'error' || rendering.partial || rendering.uncheckable;
			return isTroubled ? { ...rendering, account: shortened(account()) } : rendering;
		},
		async inspect(job, signal, takesScreenshots): Promise<Inspection> {
			let live: Buffer | undefined;
			const errand: Errand = { job, signal, freshness: { notBefore: job.dueAt, trustsValidators: false }, ...begin() };
			if (takesScreenshots) {
				errand.beforeLeaving = async (tab, { document }): Promise<void> => {
					errand.waits.turnTo('its screenshot');
					live = document && (await screenshotOf(tab));
				};
			}
			const { rendering, account } = await renderer.render(errand);
			const inspection = { rendering, account: account(), live };
			if (!takesScreenshots || typeof rendering.content !== 'string') return inspection;
			return { ...inspection, stored: await showStored(job, rendering.content) };
		},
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
