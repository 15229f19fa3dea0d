import { Walk } from '../../importer/walk.ts';
import { groupBy } from '../../protocol/batches.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';

const SAMPLE_SIZE = 10;
/** A sample of this many pages is varied enough, and more would take long to read. */
const MAX_PAGES_READ = 200_000;
const SITEMAP_PATH = /\.xml(?:\.gz)?$|\/robots\.txt$|sitemap[^/]*$/i;

interface Setup {
	hostHeaders: readonly HostHeader[];
	timeoutMs: number;
	signal: AbortSignal;
}

/** Undefined unless the URL is a sitemap that lists pages. It is then tried as a page, which names any fault of its own. */
export async function sampleOf(url: string, setup: Setup): Promise<{ urls: string[]; found: number } | undefined> {
	const root = new URL(url);
	if (!SITEMAP_PATH.test(root.pathname)) return undefined;
	const signal = AbortSignal.any([setup.signal, AbortSignal.timeout(setup.timeoutMs)]);
	const found = new Set<string>();
	try {
		for await (const { findings } of new Walk(root, {
			allowHosts: [],
			hostHeaders: setup.hostHeaders,
			signal,
		}).steps()) {
			for (const finding of findings) if (finding.kind === 'page') found.add(finding.row.url);
			if (found.size >= MAX_PAGES_READ) break;
		}
	} catch (error) {
		// What was read in time is enough for a sample.
		if (!signal.aborted) throw error;
	}
	return found.size === 0 ? undefined : { urls: pickVaried([...found]), found: found.size };
}

/** Takes from each first folder in turn, so that a rare kind of page is tried too. */
function pickVaried(urls: readonly string[]): string[] {
	const byFolder = groupBy(urls, (url) => /^[^/]*\/\/[^/]*\/(?:[^/?#]+\/)?/.exec(url)?.[0]);
	const spread = [...byFolder.values()].map((pages) =>
		pages.filter((_, index) => index % Math.max(1, Math.floor(pages.length / SAMPLE_SIZE)) === 0),
	);
	const turns = Array.from({ length: SAMPLE_SIZE }, (_, turn) => spread.flatMap((pages) => pages[turn] ?? []));
	return turns.flat().slice(0, SAMPLE_SIZE);
}
