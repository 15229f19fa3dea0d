/** The origins whose validators have been caught out. A record carries that knowledge to other workers. */
import { LRUCache } from 'lru-cache';
import type { Input } from '../../protocol/inputs.ts';
import { wasCaughtOut } from './fingerprint.ts';

type Source = Pick<Input, 'kind' | 'url'>;

const MAX_REMEMBERED = 10_000;

export class Liars {
	readonly #sources = new LRUCache<string, true>({ max: MAX_REMEMBERED });

	add(source: Source, pageUrl: string): void {
		this.#sources.set(keyOf(source, pageUrl), true);
	}

	has(source: Source & Pick<Input, 'isUnvalidated'>, pageUrl: string): boolean {
		if (source.isUnvalidated) this.add(source, pageUrl);
		return this.#sources.size > 0 && this.#sources.has(keyOf(source, pageUrl));
	}

	/** A new record's inputs, without the validators that the old record, or any other, has shown to lie. */
	review(inputs: readonly Input[], before: readonly Input[], pageUrl: string): Input[] {
		for (const old of before) {
			const now = inputs.find((input) => isSameRequest(input, old));
			if (old.isUnvalidated || (now && wasCaughtOut(old, now))) this.add(old, pageUrl);
		}
		return inputs.map((input) => {
			const { etag: _etag, lastModified: _lastModified, ...rest } = input;
			return this.has(input, pageUrl) ? { ...rest, isUnvalidated: true } : input;
		});
	}
}

export function isSameRequest(one: Input, other: Input): boolean {
	return one.url === other.url && one.body === other.body && one.method === other.method;
}

function keyOf({ kind, url }: Source, pageUrl: string): string {
	return `${kind} ${new URL(url ?? pageUrl).origin}`;
}
