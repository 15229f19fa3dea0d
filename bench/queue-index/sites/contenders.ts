/** Each function gives `work` a new node, and a worker of one renderer. */
import { join } from 'node:path';
import { PACKAGE_DIRECTORY } from '../../../cli/package-directory.ts';
import type { Bench } from '../bench.ts';
import { requireChromium } from '../rendering/programs.ts';
import { WorkerProcess } from '../rendering/workers.ts';
import type { RealSites } from './real-sites.ts';
import { ServedNode } from './served-node.ts';
import { SitePasses } from './site-passes.ts';

export const MAX_RENDER_AGE_DAYS = 7;
const CHECKS = { maxRenderAge: `${MAX_RENDER_AGE_DAYS}d` };

type Work<Result> = (passes: SitePasses) => Promise<Result>;

export function withOurs<Result>(bench: Bench, sites: RealSites, work: Work<Result>): Promise<Result> {
	const rules = sites.list.flatMap(({ items, reads }) => (reads ? { match: `${items}*`, reads } : []));
	return withRelease(bench, sites, PACKAGE_DIRECTORY, work, { canaries: true, rules });
}

export function withRelease<Result>(
	bench: Bench,
	sites: RealSites,
	release: string,
	work: Work<Result>,
	options: object = {},
): Promise<Result> {
	return ServedNode.during(bench, release, { ...CHECKS, ...options }, (node) =>
		WorkerProcess.ours(node, requireChromium(bench), release).during((worker) =>
			work(new SitePasses(sites, node, worker)),
		),
	);
}

/** Its node neither checks nor guards pages, so that it pays for no feature of ours. */
export function withStock<Result>(bench: Bench, sites: RealSites, folder: string, work: Work<Result>): Promise<Result> {
	return ServedNode.during(bench, PACKAGE_DIRECTORY, { guardPages: false }, (node) =>
		WorkerProcess.stock(node, requireChromium(bench), folder, join(bench.scratch, 'stock-cache')).during((worker) =>
			work(new SitePasses(sites, node, worker)),
		),
	);
}
