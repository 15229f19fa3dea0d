import { pacer } from '../core/clock.ts';
import { messageOf } from '../core/errors.ts';
import { MINUTE_MS } from '../core/limits.ts';
import type { Sitemap } from '../core/options.ts';
import { ownsKey } from '../memory/ownership.ts';
import { Importer } from '../sources/importer.ts';
import { describeRemark, fail, type ImportReport } from '../sources/report.ts';
import { routedTarget } from '../sources/routed-target.ts';
import { Walk, type KnownFile } from '../sources/walk.ts';
import type { SitemapStore } from '../store/store.ts';
import type { Context } from '../sync/context.ts';
import type { Writer } from '../sync/writer.ts';
import { localTarget } from './local-target.ts';
import type { SitemapOutcome } from './outcomes.ts';

const TICK_MS = 500;
const RETRY_MS = 5 * MINUTE_MS;
/** `status` is read often, and by every renderer. */
const MAX_STORED_REMARKS = 5;

/** `settings` is what shaped the rows. Once it differs, files that have not changed must be read again. */
type Stored<Value> = (Value & { settings: string }) | undefined;

/** Imports each entry of the `sitemaps` option whenever its time has come. */
export class SitemapRefresher {
	readonly #context: Context;
	readonly #writer: Writer;
	readonly #store: SitemapStore;
	readonly #signal: AbortSignal;
	/** Spares a read of the store on each tick. Options that are edited are new objects. */
	readonly #notBefore = new WeakMap<Sitemap, number>();

	constructor(context: Context, writer: Writer, store: SitemapStore, signal: AbortSignal) {
		this.#context = context;
		this.#writer = writer;
		this.#store = store;
		this.#signal = signal;
	}

	/** Resolves to how long to rest. */
	async pass(): Promise<number> {
		const { clock, options } = this.#context;
		const { sitemaps, deviceTypes } = options();
		for (const sitemap of sitemaps) {
			if (options().sitemaps !== sitemaps) return 0;
			if (clock.steady() < (this.#notBefore.get(sitemap) ?? 0) || !ownsKey(this.#context.memory, sitemap.url)) continue;
			const { url, interval, prune, allowHosts } = sitemap;
			const settings = JSON.stringify([interval, prune, allowHosts, deviceTypes]);
			// A store that keeps failing must not turn into a flood of requests to the site.
			this.#notBefore.set(sitemap, clock.steady() + Math.min(RETRY_MS, sitemap.refreshInterval));
			let last = (await this.#store.read('outcome', url)) as Stored<SitemapOutcome>;
			if (last?.settings !== settings || this.#waitMs(sitemap, last) <= 0) {
				last = { ...(await this.#refresh(sitemap, settings, last)), settings };
				await this.#store.write('outcome', url, last);
			}
			this.#notBefore.set(sitemap, clock.steady() + this.#waitMs(sitemap, last));
		}
		return TICK_MS;
	}

	#waitMs({ refreshInterval }: Sitemap, { partial, finishedAt }: SitemapOutcome): number {
		const gapMs = partial ? Math.min(RETRY_MS, refreshInterval) : refreshInterval;
		const sinceMs = this.#context.clock.now() - finishedAt;
		// A refresh that lies far in the future was stamped by a wrong clock.
		return sinceMs < -gapMs ? 0 : gapMs - sinceMs;
	}

	async #refresh(sitemap: Sitemap, settings: string, last: SitemapOutcome | undefined): Promise<SitemapOutcome> {
		const { clock, node, log } = this.#context;
		const startedAt = clock.steady();
		const { report, filesRead } = await this.#import(sitemap, settings);
		const finishedAt = clock.now();
		const error = report.partial ? describeRemark(report.rejected[0]) : report.pruneRefused;
		if (error !== undefined) log.warn('a sitemap was not fully refreshed', error);
		const good = filesRead === 0 ? 'unchanged' : 'imported';
		const bad = filesRead + report.found === 0 ? 'failed' : 'partial';
		return {
			outcome: error === undefined ? good : bad,
			error,
			node,
			finishedAt,
			durationMs: Math.round(clock.steady() - startedAt),
			succeededAt: error === undefined ? finishedAt : (last?.succeededAt ?? null),
			...report,
			rejected: report.rejected.slice(0, MAX_STORED_REMARKS),
			warnings: report.warnings.slice(0, MAX_STORED_REMARKS),
		};
	}

	async #import(sitemap: Sitemap, settings: string): Promise<{ report: ImportReport; filesRead: number }> {
		const { url, interval, prune, allowHosts } = sitemap;
		const signal = this.#signal;
		const stored = (await this.#store.read('files', url)) as Stored<{ files: [string, KnownFile][] }>;
		const known = new Map(stored?.settings === settings ? stored.files : []);
		const walk = new Walk(new URL(url), { allowHosts, signal, known, isAllOrNothing: prune });
		const rules = { interval, isSitemap: true, rest: pacer(this.#context.clock) };
		const { memory, peers } = this.#context;
		const target =
			peers && memory.cluster.isClustered
				? routedTarget((route, body) => peers.callRoute(route, body))
				: localTarget(this.#context, this.#writer, signal);
		const importer = new Importer(target, rules);
		const { report } = importer;
		try {
			await importer.read(walk, url);
			if (prune && (report.partial || !walk.hasSkipped)) await importer.prune(false);
			// While a prune is owed nothing counts as known, so the next refresh reads everything and tries again.
			const files = report.pruneRefused === undefined ? [...walk.known] : [];
			if (walk.filesRead > 0 || report.partial) await this.#store.write('files', url, { settings, files });
		} catch (error) {
			signal.throwIfAborted();
			fail(report, { source: url, reason: `could not be stored: ${messageOf(error)}` });
		}
		return { report, filesRead: walk.filesRead };
	}
}
