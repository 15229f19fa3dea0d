/** What the scheduler asks of the storage of pages. */
import type { Input } from '../../protocol/inputs.ts';
import type { PageHead } from '../domain/page.ts';

export interface StoredPage extends PageHead {
	/** Of the content, in its encoding. */
	byteLength: number;
	/** To be called at once: content is deleted soon after its page is replaced. */
	readContent(): Promise<Buffer>;
	isReadable(): Promise<boolean>;
	/** Sets these fields of the head, and leaves the content alone. The caller has held the key lock since its read. */
	amend(fields: Partial<PageHead>): Promise<void>;
}

/** An input that the records of several pages refer to, by a digest of it. */
export interface SharedInput {
	id: string;
	input: Input;
	storedAt: number;
}

/** The last good render of each page, by the key of its row. A writer holds that row's key lock. */
export interface PageStore {
	read(key: string): Promise<StoredPage | undefined>;
	/** Resolves once the page is committed. After a failure, the key has either its old page or this one, whole. */
	write(key: string, head: PageHead, content: Uint8Array): Promise<void>;
	/** A key without a page costs only a read. */
	drop(keys: readonly string[]): Promise<void>;
	/** As `KeyedStore.scan`. */
	scanKeys(pageSize: number, afterKey?: string, prefix?: string): AsyncIterable<string[]>;
}

export function headOf(page: StoredPage): PageHead {
	const { byteLength: _length, readContent: _read, isReadable: _isReadable, amend: _amend, ...head } = page;
	return head;
}
