import { pacer } from '../ports/clock.ts';
import { messageOf } from '../../protocol/errors.ts';
import { hostHeadersOf } from '../../protocol/host-headers.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { Options, Sitemap } from '../../protocol/options.ts';
import { Importer } from '../../importer/importer.ts';
import { describeDiagnostic, fail } from '../../importer/report.ts';
import type { SitemapOutcome, SitemapStatus } from '../../protocol/sitemaps.ts';
import { Walk, type KnownFile } from '../../importer/walk.ts';
import { exclusionsHashOf } from '../domain/rules.ts';
import type { Store } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import { sitemapTarget } from './target.ts';

const TICK_MS = 500;
/** While sitemaps wait for their turn. */
const BUSY_TICK_MS = 50;
/** Enough that a few slow servers hold up no other sitemap. */
const MAX_REFRESHES_AT_ONCE = 16;
const RETRY_MS = 5 * MINUTE_MS;
/** `status` is read often, and by every renderer. */
const MAX_STORED_DIAGNOSTICS = 5;

/** `settings` is what shaped the rows. Once it differs, files that have not changed must be read again. */
type Stored<Value> = (Value & { settings: string }) | undefined;

interface Refresh {
	settings: string;
	stop: AbortController;
	ended: Promise<void>;
}

/** The last refresh of each configured sitemap, on whichever node. */
export async function readSitemapOutcomes({ sitemaps }: Options, store: Store): Promise<SitemapStatus[]> {
	const stored = (await store.sitemapOutcomes.read(sitemaps.map(({ url }) => url))) as Stored<SitemapOutcome>[];
	return stored.map((last, index) => {
		const { settings: _settings, ...outcome } = last ?? { settings: '', outcome: 'pending' as const };
		return { url: sitemaps[index].url, ...outcome };
	});
}

/** Imports each entry of the `sitemaps` option whenever its time has come. */
export class SitemapRefresher {
	readonly #context: Context;
	readonly #signal: AbortSignal;
	/** All refreshes share one time budget, so that requests wait no longer behind many than behind one. */
	readonly #pace: () => Promise<void>;
	readonly #underWay = new Map<string, Refresh>();
	/** Spares a read of the store on each tick. Options that are edited are new objects. */
	readonly #notBefore = new WeakMap<Sitemap, number>();
	/** By URL. Headers are secret, so the stored `settings` cannot tell that they were edited. */
	readonly #lastHeaders = new Map<string, string>();

	constructor(context: Context, signal: AbortSignal) {
		this.#context = context;
		this.#signal = signal;
		this.#pace = pacer(context.clock);
		signal.addEventListener('abort', () => this.#stopUnwanted([]));
	}

	/** Starts the refreshes whose time has come, longest waiting first. Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const { clock, memory, options } = this.#context;
		const { sitemaps } = options();
		this.#stopUnwanted(sitemaps);
		const notBefore = (sitemap: Sitemap): number => this.#notBefore.get(sitemap) ?? 0;
		const due = sitemaps
			.filter((sitemap) => notBefore(sitemap) <= clock.monotonic())
			.filter(({ url }) => !this.#underWay.has(url) && memory.cluster.owns(url))
			.toSorted((one, other) => notBefore(one) - notBefore(other));
		const room = MAX_REFRESHES_AT_ONCE - this.#underWay.size;
		for (const sitemap of due.slice(0, room)) this.#start(sitemap);
		return due.length > room ? BUSY_TICK_MS : TICK_MS;
	}

	/** Resolves once the refreshes that are under way have ended. */
	async whenIdle(): Promise<void> {
		await Promise.all([...this.#underWay.values()].map(({ ended }) => ended));
	}

	/** Stops each refresh whose sitemap has been taken out of the options, or changed there. */
	#stopUnwanted(wanted: readonly Sitemap[]): void {
		for (const [url, { settings, stop }] of this.#underWay) {
			const sitemap = wanted.find((entry) => entry.url === url);
			if (sitemap === undefined || this.#settingsOf(sitemap) !== settings) stop.abort();
		}
	}

	#settingsOf({ interval, prune, allowHosts }: Sitemap): string {
		const options = this.#context.options();
		const exclusions = exclusionsHashOf(options);
		const settings = [interval, prune, allowHosts, options.deviceTypes];
		return JSON.stringify(exclusions === undefined ? settings : [...settings, exclusions]);
	}

	#start(sitemap: Sitemap): void {
		this.#signal.throwIfAborted();
		const settings = this.#settingsOf(sitemap);
		const stop = new AbortController();
		const ended = this.#refreshIfDue(sitemap, settings, stop.signal)
			.catch((error: unknown) => {
				if (!stop.signal.aborted) this.#context.log.warn('a sitemap was not refreshed', messageOf(error));
			})
			.finally(() => this.#underWay.delete(sitemap.url));
		this.#underWay.set(sitemap.url, { settings, stop, ended });
	}

	async #refreshIfDue(sitemap: Sitemap, settings: string, signal: AbortSignal): Promise<void> {
		const { clock, store } = this.#context;
		// A store that keeps failing must not turn into a flood of requests to the site.
		this.#notBefore.set(sitemap, clock.monotonic() + Math.min(RETRY_MS, sitemap.refreshInterval));
		let [last] = (await store.sitemapOutcomes.read([sitemap.url])) as Stored<SitemapOutcome>[];
		if (this.#hasNewHeaders(sitemap) || last?.settings !== settings || this.#waitMs(sitemap, last) <= 0) {
			const outcome = await this.#refresh(sitemap, settings, signal);
			last = { ...outcome, succeededAt: outcome.succeededAt ?? last?.succeededAt ?? null, settings };
			await store.sitemapOutcomes.write([[sitemap.url, last]]);
		}
		this.#notBefore.set(sitemap, clock.monotonic() + this.#waitMs(sitemap, last));
	}

	#hasNewHeaders({ url, headers = {} }: Sitemap): boolean {
		const [before, now] = [this.#lastHeaders.get(url), JSON.stringify(headers)];
		this.#lastHeaders.set(url, now);
		return before !== undefined && before !== now;
	}

	#waitMs({ refreshInterval }: Sitemap, { partial, finishedAt }: SitemapOutcome): number {
		const gapMs = partial ? Math.min(RETRY_MS, refreshInterval) : refreshInterval;
		const sinceMs = this.#context.clock.now() - finishedAt;
		// A refresh that lies far in the future was stamped by a wrong clock.
		return sinceMs < -gapMs ? 0 : gapMs - sinceMs;
	}

	async #refresh(sitemap: Sitemap, settings: string, signal: AbortSignal): Promise<SitemapOutcome> {
		const { clock, node, log, store } = this.#context;
		const { url, interval, prune, allowHosts, headers } = sitemap;
		const startedAt = clock.monotonic();
		const [stored] = (await store.sitemapFiles.read([url])) as Stored<{ files: [string, KnownFile][] }>[];
		const known = new Map(stored?.settings === settings ? stored.files : []);
		const hostHeaders = hostHeadersOf(new URL(url), headers);
		const walk = new Walk(new URL(url), { allowHosts, hostHeaders, signal, known, isAllOrNothing: prune });
		const target = sitemapTarget(this.#context, signal);
		const importer = new Importer(target, { interval, isSitemap: true, pace: this.#pace });
		const { report } = importer;
		try {
			await importer.read(walk, url);
			if (prune && (report.partial || !walk.hasSkipped)) await importer.prune(false);
			// While a prune is owed nothing counts as known, so the next refresh reads everything and tries again.
			const files = report.pruneRefused === undefined ? [...walk.known] : [];
			if (walk.filesRead > 0 || report.partial) await store.sitemapFiles.write([[url, { settings, files }]]);
		} catch (error) {
			signal.throwIfAborted();
			fail(report, { source: url, reason: `could not be stored: ${messageOf(error)}` });
		}
		const finishedAt = clock.now();
		const error = report.partial ? describeDiagnostic(report.rejected[0]) : report.pruneRefused;
		if (error !== undefined) log.warn('a sitemap was not fully refreshed', error);
		const good = walk.filesRead === 0 ? 'unchanged' : 'imported';
		const bad = walk.filesRead + report.found === 0 ? 'failed' : 'partial';
		return {
			outcome: error === undefined ? good : bad,
			error,
			node,
			finishedAt,
			durationMs: Math.round(clock.monotonic() - startedAt),
			succeededAt: error === undefined ? finishedAt : null,
			...report,
			rejected: report.rejected.slice(0, MAX_STORED_DIAGNOSTICS),
			warnings: report.warnings.slice(0, MAX_STORED_DIAGNOSTICS),
		};
	}
}
