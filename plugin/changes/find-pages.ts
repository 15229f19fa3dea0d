/** Finds this node's pages that were made from what has changed. Each scan yields often, even if it has found nothing. */
import { batchesOf } from '../../protocol/batches.ts';
import { splitCacheKey, toCacheKey } from '../../protocol/cache-key.ts';
import type { ChangedUrls } from '../domain/input-urls.ts';
import type { InputEntry } from '../ports/change-store.ts';
import { findAllRows } from '../schedule/find.ts';
import type { Context } from '../sync/context.ts';
import { isAmongMostHit, visitMostHit } from '../sync/most-hit.ts';
import { ROWS_PER_READ, scanMatching } from '../sync/scan-matching.ts';
import { cutToKey, entryPrefix } from './input-index.ts';
import { inputsOf } from './page-inputs.ts';

/** A page, and when an input of it changed. */
export type Found = [key: string, at: number];

type Page<Value> = [key: string, value: Value][];
type Scan<Value> = (pageSize: number, afterKey?: string, prefix?: string) => AsyncIterable<Page<Value>>;

const HEADS_PER_READ = 100;

/** By the index, and by the pages' own URLs. It calls `onMany` for a URL whose pages only `walkPages` can find. */
export async function* lookUpPages(context: Context, changed: ChangedUrls, onMany: () => void): AsyncIterable<Found[]> {
	const { store, memory } = context;
	const scanIndex: Scan<InputEntry> = (...range) => store.inputIndex.scan(...range);
	const scanRows: Scan<unknown> = (...range) => store.schedule.scanRows(...range);
	// A page may have no row, and a row no page.
	async function* scanPages(...range: Parameters<Scan<unknown>>): ReturnType<Scan<unknown>> {
		for await (const keys of store.pages.scanKeys(...range)) yield keys.map((key) => [key, undefined]);
	}

	function byOwnUrl(page: Page<unknown>): Found[] {
		const found = page.flatMap(([key]) => toFound(key, changed.latest([splitCacheKey(key).url])));
		return memory.cluster.onlyOwned(found, ([key]) => key);
	}

	async function byEntries(page: Page<InputEntry>): Promise<Found[]> {
		const entries = page.map(([, entry]) => entry).filter(({ url }) => changed.latest([url]) !== undefined);
		if (entries.some(({ cacheKey }) => cacheKey === undefined)) onMany();
		const listed = entries.filter(({ cacheKey }) => cacheKey !== undefined);
		const found = memory.cluster
			.onlyOwned(listed, ({ cacheKey }) => cacheKey!)
			.map(async ({ cacheKey, url }) => {
				// With no record to go by, as after a 404, the entry stands: this input may bring the page back.
				const { urls, areAll } = await inputsOf(context, cacheKey!, await store.pages.read(cacheKey!));
				return toFound(cacheKey!, changed.latest(areAll ? urls : [url]));
			});
		return (await Promise.all(found)).flat();
	}

	for (const [form, at] of changed.urls) {
		const withQueries = form.includes('?') ? [] : [`${form}?`];
		for (const prefix of [entryPrefix(form), ...withQueries.map(cutToKey)]) {
			for await (const page of scanIndex(ROWS_PER_READ, '', prefix)) yield await byEntries(page);
		}
		for (const prefix of [`${form}|`, `${form}#`, ...withQueries].map(cutToKey)) {
			for (const scan of [scanRows, scanPages])
				for await (const page of scan(ROWS_PER_READ, '', prefix)) yield byOwnUrl(page);
		}
		const spelledOtherwise = (await findAllRows(context, form)).map(({ url, deviceType }) =>
			toCacheKey(url, deviceType),
		);
		yield memory.cluster.onlyOwned(spelledOtherwise, String).map((key) => [key, at]);
	}
	if (changed.patterns.length === 0) return;
	for await (const page of scanMatching({ scanRows: scanIndex }, changed.patterns, '')) yield await byEntries(page);
	for (const scan of [scanRows, scanPages]) {
		for await (const page of scanMatching({ scanRows: scan }, changed.patterns, '')) yield byOwnUrl(page);
	}
}

/** By the record of every stored page. The most-hit ones come first, and then again in their place. */
export async function* walkPages(context: Context, changed: ChangedUrls): AsyncIterable<Found[]> {
	const { store, memory } = context;
	const examine = async (key: string): Promise<Found[]> => {
		const page = await store.pages.read(key);
		const { urls, areAll } = await inputsOf(context, key, page);
		// A record that has lost a shared input may have listed anything.
		return toFound(key, page?.inputs !== undefined && !areAll ? changed.lastAt : changed.latest(urls));
	};
	for (let place = ''; isAmongMostHit(place);) {
		const mostHit: string[] = [];
		place = await visitMostHit(context, place, async (keys) => void mostHit.push(...keys));
		for (const keys of batchesOf(mostHit, HEADS_PER_READ)) yield (await Promise.all(keys.map(examine))).flat();
	}
	for await (const keys of store.pages.scanKeys(HEADS_PER_READ)) {
		yield (await Promise.all(memory.cluster.onlyOwned(keys, String).map(examine))).flat();
	}
}

function toFound(key: string, at: number | undefined): Found[] {
	return at === undefined ? [] : [[key, at]];
}
