import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { UncheckedRequest } from '../../protocol/pages.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { PageHead } from '../domain/page.ts';

const LISTED = 10;
const MAX_COUNTED = 5000;
/** The list has to fit in shared memory. */
const MAX_EXAMPLE_LENGTH = 300;

/** Counts the pages that each request keeps from being checked. */
export class UncheckedRequests {
	#byEndpoint = new Map<string, UncheckedRequest>();

	add(key: string, { uncheckable: reason, uncheckedBy: endpoint }: PageHead): void {
		if (reason === undefined || endpoint === undefined) return;
		const known = this.#byEndpoint.get(endpoint);
		if (known) return void known.pages++;
		if (this.#byEndpoint.size >= MAX_COUNTED) {
			this.#byEndpoint = new Map(this.most(MAX_COUNTED / 2).map((request) => [request.endpoint, request]));
		}
		const example = maskPasswords(splitCacheKey(key).url).slice(0, MAX_EXAMPLE_LENGTH).toWellFormed();
		this.#byEndpoint.set(endpoint, { endpoint, reason, pages: 1, example });
	}

	most(count = LISTED): UncheckedRequest[] {
		return [...this.#byEndpoint.values()].toSorted((one, other) => other.pages - one.pages).slice(0, count);
	}
}
