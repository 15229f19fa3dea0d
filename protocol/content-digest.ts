/** Digests that say whether a page, or something that it was made from, has changed. */
import { createHash } from 'node:crypto';
import { withoutTokens } from './one-time-values.ts';

/** 132 bits, as 22 characters. */
export function digestOf(...parts: readonly (string | Uint8Array)[]): string {
	const hash = createHash('sha256');
	for (const part of parts) hash.update(part);
	return hash.digest('base64url').slice(0, 22);
}

/** Takes content that is not compressed. In HTML, nonces and anti-forgery tokens do not count. */
export function contentDigest(content: Buffer, contentType = 'text/html'): string {
	return digestOf(/html/i.test(contentType) ? withoutTokens(content.toString('latin1')) : content);
}
