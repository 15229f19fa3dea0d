import { hostOfKey, isBareUrl } from '../../protocol/cache-key.ts';
import { messageOf, quote } from '../../protocol/errors.ts';
import { isInSeconds, toDueTime } from '../../protocol/time.ts';
import { normalizeRow, toWhole, type Row, type StoredRow } from '../domain/row.ts';
import { snapshotOf, type RowSnapshot } from '../domain/row-snapshot.ts';
import { normalHashOf, type RuleOptions } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';
import { splitByDevice } from './adopt.ts';

/** Counting needs the keys, so that a mended row is counted out. */
const MAX_COUNTED = 1_000_000;

/** Deals with stored rows that are not as we write them: it counts the invalid, and rewrites the others. */
export class InvalidRows {
	readonly #context: Context;
	readonly #invalid = new Set<string>();

	constructor(context: Context) {
		this.#context = context;
	}

	async inspect(snapshots: readonly RowSnapshot[]): Promise<void> {
		const { memory, log } = this.#context;
		const inSeconds: string[] = [];
		const bareUrls: string[] = [];
		for (const { key, flaw } of snapshots) {
			if (flaw === 'in seconds' && memory.cluster.owns(key)) inSeconds.push(key);
			if (flaw === 'no device' && memory.cluster.owns(key)) bareUrls.push(key);
			if (flaw !== 'invalid') {
				if (this.#invalid.size > 0) this.#invalid.delete(key);
			} else if (this.#invalid.size < MAX_COUNTED && !this.#invalid.has(key)) {
				this.#invalid.add(key);
				log.warn('invalid row', `${quote(key)} has no usable nextRenderTime, or its key is not <url>|<deviceType>`);
			}
		}
		memory.stats.setInvalid(this.#invalid.size);
		await this.#rewrite(inSeconds.map((key) => ({ key, change: (row) => inMs(key, row) })));
		await splitByDevice(this.#context, bareUrls).catch((error: unknown) => {
			log.warn('could not adopt rows that have no device', messageOf(error));
		});
	}

	/** Finds what no sweep would: rows without a time, or not due yet, that were written before we started. */
	async inspectPage(page: readonly [key: string, row: StoredRow][]): Promise<void> {
		const { memory, clock, options } = this.#context;
		const now = clock.now();
		const flawed = page.filter(([key, row]) => toDueTime(row.nextRenderTime) === undefined || isBareUrl(key));
		await this.inspect(flawed.map(([key, row]) => snapshotOf(key, row, now, options())));
		const unindexed = page
			.filter(([key, row]) => withNormalHash(options(), key, row) !== undefined)
			.map(([key]) => key);
		const ours = memory.cluster.onlyOwned(unindexed, (key) => key);
		await this.#rewrite(ours.map((key) => ({ key, change: (row) => withNormalHash(options(), key, row) })));
	}

	async #rewrite(writes: readonly Write[]): Promise<void> {
		for (const [{ key }, error] of await this.#context.writer.attempt(writes)) {
			this.#context.log.warn('could not rewrite a row', `${quote(key)}: ${messageOf(error)}`);
		}
	}
}

function inMs(key: string, row: StoredRow | undefined): Row | undefined {
	return isInSeconds(row?.nextRenderTime) ? normalizeRow(key, row) : undefined;
}

/** Undefined if the row is invalid or a one-off, or its `normalHash` is right. Format 1 and outside writers set none. */
function withNormalHash(options: RuleOptions, key: string, stored: StoredRow | undefined): Row | undefined {
	if (hostOfKey(key) === undefined || stored?.oneOff === true) return undefined;
	const normalHash = normalHashOf(options, key);
	if (normalHash === toWhole(stored?.normalHash)) return undefined;
	const row = normalizeRow(key, stored);
	return row && { ...row, normalHash };
}
