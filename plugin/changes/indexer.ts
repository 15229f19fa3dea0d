/**
 * Brings the index of inputs in line with this node's pages: after an upgrade, after a change of owners, and once a day.
 * It first adds what is missing, and then deletes what no page needs.
 */
import { DAY_MS, SECOND_MS } from '../../protocol/limits.ts';
import { areChecksOn } from '../domain/checks.ts';
import { inputForm } from '../domain/input-urls.ts';
import type { InputEntry } from '../ports/change-store.ts';
import { SLOW_REST_MS } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { indexInputs } from './input-index.ts';
import { inputsOf } from './page-inputs.ts';

const IDLE_MS = SECOND_MS / 2;
const KEYS_PER_STEP = 50;
/** Until the index is complete, every change costs a walk. */
const HURRIED_REST_MS = 10;
const SAVE_GAP_MS = 5 * SECOND_MS;
/** Every node renews an entry for many pages daily, if one of its pages has that URL. */
const UNUSED_AFTER_MS = 7 * DAY_MS;

interface Progress {
	/** A node can miss the writes of a page's last owner, so all else is void if this differs. */
	membership: string;
	isComplete: boolean;
	startedAt: number;
	stage: 'pages' | 'entries' | 'done';
	after: string;
}

export class Indexer {
	readonly #context: Context;
	readonly #name: string;
	#progress: Progress | undefined;
	#savedAt = -Infinity;

	constructor(context: Context) {
		this.#context = context;
		this.#name = `input index ${context.node}`;
	}

	/** Whether every page of this node is in the index. */
	get isComplete(): boolean {
		return this.#progress?.isComplete === true && this.#progress.membership === this.#membership;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const { store, memory, clock, options } = this.#context;
		if (!areChecksOn(options()) || !memory.cluster.isOwner) return IDLE_MS;
		const saved = this.#progress ?? ((await store.checkpoints.read(this.#name)).get(this.#name) as Progress);
		const membership = this.#membership;
		const isValid = saved?.membership === membership;
		let progress = (this.#progress = saved);
		if (!isValid || (saved.stage === 'done' && clock.now() - saved.startedAt >= DAY_MS)) {
			progress = { membership, isComplete: isValid, startedAt: clock.now(), stage: 'pages', after: '' };
		}
		if (progress.stage === 'done') return IDLE_MS;

		const isAdding = progress.stage === 'pages';
		const after = await (isAdding ? this.#add(progress.after) : this.#prune(progress));
		if (after !== undefined) progress = { ...progress, after };
		else progress = { ...progress, isComplete: true, stage: isAdding ? 'entries' : 'done', after: '' };
		if (!isValid || after === undefined || clock.monotonic() - this.#savedAt >= SAVE_GAP_MS) {
			await store.checkpoints.write(new Map([[this.#name, progress]]));
			this.#savedAt = clock.monotonic();
		}
		this.#progress = progress;
		return progress.isComplete ? SLOW_REST_MS : HURRIED_REST_MS;
	}

	get #membership(): string {
		return JSON.stringify([ownersOf(this.#context), this.#context.memory.cluster.view?.incarnation]);
	}

	/** Resolves to the key to go on after, or to undefined at the end. So does `prune`. */
	async #add(after: string): Promise<string | undefined> {
		const context = this.#context;
		const { store, memory } = context;
		for await (const keys of store.pages.scanKeys(KEYS_PER_STEP, after)) {
			const pages = memory.cluster
				.onlyOwned(keys, String)
				.map(async (key) => [key, (await inputsOf(context, key, await store.pages.read(key))).urls] as const);
			await indexInputs(context, await Promise.all(pages));
			return keys.at(-1);
		}
		return undefined;
	}

	async #prune({ after, startedAt }: Progress): Promise<string | undefined> {
		const { store, memory, writer } = this.#context;
		for await (const page of store.inputIndex.scan(KEYS_PER_STEP, after)) {
			const unused = page.filter(([, entry]) => !entry.cacheKey && startedAt - entry.writtenAt > UNUSED_AFTER_MS);
			await store.inputIndex.drop(unused.map(([id]) => id));
			const listed = page.filter(([, { cacheKey }]) => cacheKey);
			const dropping = memory.cluster
				.onlyOwned(listed, ([, { cacheKey }]) => cacheKey!)
				.map(async ([id, entry]) => {
					if (await this.#isNeeded(entry)) return;
					// A render that is being stored has its entries before its page.
					await writer.underLocks([entry.cacheKey!], async () => {
						if (!(await this.#isNeeded(entry))) await store.inputIndex.drop([id]);
					});
				});
			await Promise.all(dropping);
			return page.at(-1)![0];
		}
		return undefined;
	}

	/** A row whose page has gone, as after a 404, keeps its entries. */
	async #isNeeded({ cacheKey, url }: InputEntry): Promise<boolean> {
		const { store } = this.#context;
		const page = await store.pages.read(cacheKey!);
		if (!page) return (await store.schedule.read([cacheKey!]))[0] !== undefined;
		const { urls, areAll } = await inputsOf(this.#context, cacheKey!, page);
		return !areAll || urls.some((listed) => inputForm(listed) === inputForm(url));
	}
}
