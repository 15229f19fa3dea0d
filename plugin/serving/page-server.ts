/** One thread's way from a crawler's URL to its answer: the cache, this node's tables, and at last a render. */
import { toCacheKey } from '../../protocol/cache-key.ts';
import { HttpError, messageOf } from '../../protocol/errors.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import { runOnOwner } from '../cluster/routing.ts';
import { isExcluded } from '../domain/rules.ts';
import { leadsBackTo } from '../domain/verdict.ts';
import type { LoggedRequest } from '../memory/index.ts';
import { findRow, findRowAnywhere } from '../schedule/find.ts';
import type { Context } from '../sync/context.ts';
import { admitUrl, type Rejection } from './admission.ts';
import { servingOptionsOf, type ServingContext } from './context.ts';
import { HitCounter } from './hits.ts';
import { freshnessOf, lookUp, type Servable } from './look-up.ts';
import { ANSWER_MISS, type MissAnswer } from './misses.ts';
import { PageCache, type Stamp } from './page-cache.ts';

export type Served =
	| { result: 'hit' | 'stale' | 'miss'; servable: Servable }
	| { result: 'timeout' | 'failed' | 'overloaded'; retryAfterMs: number }
	| { result: 'rejected'; rejection: Rejection };

/** The owner is asked again after this long, in case the row has changed hands. */
const LONGEST_CALL_MS = 5 * SECOND_MS;
/** However short `missTimeout` is, a request waits this long for its miss to be queued. */
const QUEUEING_MS = 2 * SECOND_MS;
const CALL_AGAIN_MS = 100;
const RETRY_AFTER_MS = 10 * SECOND_MS;
const MAX_WAITING_REQUESTS = 20_000;

export class PageServer {
	readonly hits = new HitCounter();
	readonly #context: ServingContext;
	readonly #whenReady: () => Promise<Context>;
	/** Requests for one key share one call to its owner, until the key is written: that call may have read it before. */
	readonly #calls = new Map<string, Promise<MissAnswer>>();
	#waitingRequests = 0;
	#cache: PageCache | undefined;
	#cachedUnder: Options | undefined;

	constructor(context: ServingContext, whenReady: () => Promise<Context>) {
		this.#context = context;
		this.#whenReady = whenReady;
	}

	async serve(url: string, deviceType: string): Promise<Served> {
		const { invalidations, clock, options } = this.#context;
		if (invalidations.isBehind) await invalidations.refresh();
		// Only admitted URLs are cached, so one that is spelled as its key needs no parsing.
		const cache = this.#currentCache();
		const ownKey = toCacheKey(url, deviceType);
		const toOwnHit = (servable: Servable | undefined): Served | undefined =>
			leadsBackTo(url, servable?.headers.location) ? undefined : this.#toHit(servable);
		const cached = toOwnHit(cache.get(ownKey, clock.now()));
		if (cached) return cached;

		const admitted = admitUrl(options(), url);
		if ('rejection' in admitted) return { result: 'rejected', ...admitted };
		// Most crawlers ask for a row as it is spelled, and no other spelling comes before that.
		const loaded = url === admitted.normal && toOwnHit(await this.#load(cache, ownKey, true));
		if (loaded) return loaded;
		const row = await this.#findRow(url, deviceType);
		if (row && isExcluded(options(), row.url)) return { result: 'rejected', rejection: 'ignored-domain' };
		// One spelling of a page may redirect to another. A crawler that asked for that other must not be sent in a circle.
		for (const spelling of new Set([row?.url ?? admitted.normal, admitted.normal])) {
			const key = toCacheKey(spelling, deviceType);
			const stored = this.#toHit(cache.get(key, clock.now()) ?? (await this.#load(cache, key)));
			const served = stored ?? (await this.#awaitRender(cache, key));
			if (!('servable' in served && leadsBackTo(url, served.servable.headers.location))) return served;
		}
		return { result: 'failed', retryAfterMs: RETRY_AFTER_MS };
	}

	/** Counts and logs a request once it has been answered. */
	record(request: LoggedRequest): void {
		const { meters, log } = this.#context.servingMemory;
		meters.count(request);
		log.add(request);
	}

	/** An edit of the options may change what is served, so it empties the cache. */
	#currentCache(): PageCache {
		const { options, servingMemory } = this.#context;
		if (this.#cachedUnder !== options()) {
			this.#cache = new PageCache(servingMemory, servingOptionsOf(this.#context).cacheMegabytes);
			this.#cachedUnder = options();
		}
		return this.#cache!;
	}

	async #findRow(url: string, deviceType: string): ReturnType<typeof findRow> {
		const row = await findRow(this.#context, { url, deviceType });
		if (row || this.#context.options().replicas === null) return row;
		return findRowAnywhere(await this.#whenReady(), { url, deviceType });
	}

	async #load(
		cache: PageCache,
		key: string,
		// Where a node stores only some rows, it still has every verdict, and cannot tell whether a later render ended it.
		needsRow = this.#context.options().replicas !== null,
	): Promise<Servable | undefined> {
		const stamp = cache.stamp(key, this.#context.clock.now());
		const { servable } = await lookUp(this.#context, key, cache.peek(key));
		if (needsRow && !servable?.hasRow) return undefined;
		cache.set(key, stamp, servable);
		return servable;
	}

	#toHit(servable: Servable | undefined): Served | undefined {
		const now = this.#context.clock.now();
		const result = freshnessOf(this.#context, servable, now);
		if (!servable || !result) return undefined;
		if (servable.hasRow || result === 'stale') this.hits.add(servable.key, now);
		return { result, servable };
	}

	async #awaitRender(cache: PageCache, key: string): Promise<Served> {
		if (this.#waitingRequests >= MAX_WAITING_REQUESTS) return { result: 'overloaded', retryAfterMs: RETRY_AFTER_MS };
		const { clock } = this.#context;
		const deadline = clock.monotonic() + servingOptionsOf(this.#context).missTimeout;
		this.#waitingRequests++;
		try {
			let hasWaited = false;
			do {
				const stamp = cache.stamp(key, clock.now());
				const leftMs = Math.max(0, deadline - clock.monotonic());
				const timeout = clock.sleep(hasWaited ? leftMs : Math.max(leftMs, QUEUEING_MS));
				const answer = await Promise.race([this.#callOwner(key, stamp, Math.min(leftMs, LONGEST_CALL_MS)), timeout]);
				if (!answer) break;
				if (answer.state === 'failed') return { result: 'failed', retryAfterMs: answer.retryAfterMs };
				if (answer.state === 'overloaded') return { result: 'overloaded', retryAfterMs: RETRY_AFTER_MS };
				// The owner may not have heard yet of a purge that this node knows of.
				if ('key' in answer && freshnessOf(this.#context, answer, clock.now())) {
					cache.set(key, stamp, { ...answer, isWatched: false });
					const isMiss = hasWaited || answer.state === 'rendered';
					return (isMiss ? undefined : this.#toHit(answer)) ?? { result: 'miss', servable: answer };
				}
				if ('key' in answer) await clock.sleep(CALL_AGAIN_MS);
				hasWaited = true;
			} while (clock.monotonic() < deadline);
			return { result: 'timeout', retryAfterMs: RETRY_AFTER_MS };
		} finally {
			this.#waitingRequests--;
		}
	}

	#callOwner(key: string, { revision }: Stamp, waitMs: number): Promise<MissAnswer> {
		const name = `${revision} ${key}`;
		let call = this.#calls.get(name);
		if (call) return call;
		call = this.#whenReady()
			.then((context) => runOnOwner(context, ANSWER_MISS, { key, waitMs }, () => key))
			.catch((error: unknown) => this.#afterFailedCall(error))
			.finally(() => this.#calls.delete(name));
		this.#calls.set(name, call);
		return call;
	}

	/** A rebuild or a change of owner is soon over, so the request goes on waiting. */
	async #afterFailedCall(error: unknown): Promise<MissAnswer> {
		if (error instanceof HttpError && error.status === 429) return { state: 'overloaded' };
		if (!(error instanceof HttpError)) this.#context.log.warn('could not queue a miss', messageOf(error));
		await this.#context.clock.sleep(CALL_AGAIN_MS);
		return { state: 'pending' };
	}
}
