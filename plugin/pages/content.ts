/** Reading stored content, so that many callers of a large page cost the memory of one. */
import { isAscii } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import { decodeAsRead, decodeUpTo } from '../../protocol/content-coding.ts';
import { MAX_WHOLE_ANSWER_BYTES } from '../../protocol/limits.ts';
import type { StoredPage } from '../ports/page-store.ts';

/** A buffer is found here for as long as an answer or a cache holds it. */
const shared = new LRUCache<string, Promise<Buffer> | WeakRef<Buffer>>({ max: 1000 });

export async function readSharedContent(page: StoredPage): Promise<Buffer> {
	if (page.byteLength <= MAX_WHOLE_ANSWER_BYTES) return page.readContent();
	const id = `${page.digest} ${page.encoding}`;
	const entry = shared.get(id);
	const found = entry instanceof WeakRef ? entry.deref() : entry;
	if (found) return found;
	const reading = page.readContent();
	shared.set(id, reading);
	const content = await reading.finally(() => shared.delete(id));
	shared.set(id, new WeakRef(content));
	return content;
}

export async function isAsciiContent(content: Buffer, encoding: string): Promise<boolean> {
	const whole = decodeUpTo(MAX_WHOLE_ANSWER_BYTES, content, encoding);
	if (whole) return isAscii(whole);
	for await (const piece of decodeAsRead(content, encoding)) if (!isAscii(piece as Buffer)) return false;
	return true;
}
