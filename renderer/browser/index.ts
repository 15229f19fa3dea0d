/** Rendering in Chromium. */
import type { Job } from '../../client/index.ts';
import { deviceOf } from '../devices.ts';
import type { RecordedRendering, RecordingRender } from '../renderer.ts';
import { AssetCache } from './asset-cache.ts';
import { BrowserGone } from './devtools.ts';
import { findChromium } from './find-chromium.ts';
import type { BrowserOptions } from './options.ts';
import { TabPool } from './tab-pool.ts';
import { Visit } from './visit.ts';

export interface Browser {
	render: RecordingRender;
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

	return {
		async render(job, signal, notBefore): Promise<RecordedRendering> {
			const deadline = performance.now() + (options.timeoutMs ?? Infinity) - TIMEOUT_MARGIN_MS;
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
