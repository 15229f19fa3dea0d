import { batchesOf } from '../../protocol/batches.ts';
import type { PageHead } from '../domain/page.ts';
import type { PageStore, StoredPage } from '../ports/page-store.ts';
import { harperTable, inTransaction, type Entry, type HarperRecord } from './api.ts';
import { isBlobReadable, pathOfBlob, readBlob, REFERENCE_BYTES } from './blob-files.ts';
import { canShareBlobs, createBlob, SMALLEST_FILE_BYTES } from './blobs.ts';
import { groupCommit } from './group-commit.ts';
import { changesTo, readHead, toAmendment, toPageRecord } from './page-records.ts';
import { readTail } from './rocks-reads.ts';
import { versionAfter, VersionedTable, type DatedWrite } from './versioned-table.ts';

interface PageWrite {
	key: string;
	head: PageHead;
	content: Uint8Array;
}

interface Amendment {
	key: string;
	record: HarperRecord;
	/** Of the amendment that this one replaces. */
	foundVersion: number;
}

const DROPS_PER_TRANSACTION = 250;

/**
 * The RenderedPage table, and PageAmendment beside it. A page's record is written only with new content, since
 * harperdb 4.7 cannot keep one blob in two versions of a record. Other changes to its head go into its amendment.
 */
export class HarperPages implements PageStore {
	readonly #pages = new VersionedTable(harperTable('render_pages', 'RenderedPage'));
	readonly #amendments = new VersionedTable(harperTable('render_pages', 'PageAmendment'));
	readonly #write = groupCommit((writes: readonly PageWrite[]) => this.#commitPages(writes));
	readonly #amend = groupCommit((amendments: readonly Amendment[]) => this.#commitAmendments(amendments));
	#isFlushed = false;

	async read(key: string): Promise<StoredPage | undefined> {
		const [[amendment], [{ value: page, version = 0 }]] = await this.#readBoth([key]);
		if (!page) return undefined;
		const content = page.content as Blob;
		const changes = changesTo(page, amendment.value);
		const head = readHead(page, changes);
		const foundVersion = amendment.version ?? 0;
		const findFile = (): string | undefined => {
			const { rawStore, table } = this.#pages;
			if (!rawStore || page.replacedContent || content.size < SMALLEST_FILE_BYTES) return undefined;
			return pathOfBlob(table.databaseName, readTail(rawStore, key, version, REFERENCE_BYTES));
		};
		return Object.assign(head, {
			byteLength: content.size,
			readContent: () => readBlob(content, findFile()),
			isReadable: () => isBlobReadable(content, findFile()),
			amend: (fields: Partial<PageHead>) =>
				this.#amend({ key, record: toAmendment(page, changes, head, fields), foundVersion }),
		});
	}

	write(key: string, head: PageHead, content: Uint8Array): Promise<void> {
		return this.#write({ key, head, content });
	}

	async drop(keys: readonly string[]): Promise<void> {
		for (const batch of batchesOf([...new Set(keys)], DROPS_PER_TRANSACTION)) {
			const [amendments, pages] = await this.#readBoth(batch);
			if (![...amendments, ...pages].some(({ value }) => value)) continue;
			await inTransaction(
				this.#pages.table,
				async (context) => {
					for (const [index, key] of batch.entries()) {
						if (pages[index].value) await this.#pages.table.delete(key, context);
						if (amendments[index].value) await this.#amendments.table.delete(key, context);
					}
				},
				{ kind: 'remove', timestamp: this.#pages.timeAfter([...amendments, ...pages]) },
			);
		}
	}

	async *scanKeys(pageSize: number, afterKey?: string, prefix?: string): AsyncIterable<string[]> {
		for await (const page of this.#pages.scan(pageSize, afterKey, prefix, true)) yield page.map(([key]) => key);
	}

	/** Amendments come first: if a page is replaced in between, the new one is then read whole. */
	#readBoth(keys: readonly string[]): Promise<[amendments: Entry[], pages: Entry[]]> {
		return Promise.all([this.#amendments.read(keys), this.#pages.read(keys)]);
	}

	/**
	 * Harper 5 unlinks a blob as soon as a put that leaves it out is staged, even if that put then fails. So a new page
	 * first keeps the old blob in `replacedContent`, and lets go of it only after the commit.
	 */
	async #commitPages(writes: readonly PageWrite[]): Promise<void> {
		await this.#flushOnce();
		const mayShare = await canShareBlobs();
		const entries = await this.#pages.read(writes.map(({ key }) => key));
		const time = this.#pages.timeOfWrite();
		const puts: DatedWrite[] = [];
		const replaced: { key: string; version: number }[] = [];
		for (const [index, { key, head, content }] of writes.entries()) {
			const version = versionAfter(entries[index].version ?? 0, time);
			const record: HarperRecord = { ...toPageRecord(key, head), content: createBlob(content) };
			puts.push({ version, stage: (context) => this.#pages.put(key, record, context) });
			const oldContent = entries[index].value?.content as Blob | undefined;
			if (!mayShare || !oldContent || oldContent.size < SMALLEST_FILE_BYTES) continue;
			record.replacedContent = oldContent;
			replaced.push({ key, version });
		}
		await this.#pages.commit(puts, 'add');
		const releaseTime = this.#pages.timeOfWrite();
		const releases = replaced.map(({ key, version }): DatedWrite => ({
			version: versionAfter(version, releaseTime),
			stage: (context) => this.#pages.table.patch(key, { replacedContent: null }, context),
		}));
		// The pages are stored. If this fails, each old blob goes with its page's next write.
		await this.#pages.commit(releases).catch(() => undefined);
	}

	/**
	 * After a start, Harper uses the names of deleted blob files again. If it then crashed with their deletes still to be
	 * replayed, those would unlink the new files.
	 */
	async #flushOnce(): Promise<void> {
		if (!this.#isFlushed) await this.#pages.table.primaryStore?.flush?.();
		this.#isFlushed = true;
	}

	async #commitAmendments(amendments: readonly Amendment[]): Promise<void> {
		const time = this.#amendments.timeOfWrite();
		await this.#amendments.commit(
			amendments.map(({ key, record, foundVersion }) => ({
				version: versionAfter(foundVersion, time),
				stage: (context) => this.#amendments.put(key, record, context),
			})),
		);
	}
}
