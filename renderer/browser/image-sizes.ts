/** No image is loaded, but a page that asks for the size of one is told, from the start of its file. */
import { imageMeta } from 'image-meta';
import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import { HOUR_MS } from '../../protocol/limits.ts';
import { resolveLocation } from '../../protocol/location.ts';
import { askAgain, type Caller } from '../checks/ask-again.ts';
import { isAllowedHost } from '../renderer.ts';
import type { Gate } from './gate.ts';

/** The page stands still while it waits, so all its images together get this long. */
const MAX_PAGE_MS = 10_000;
const MAX_REDIRECTS = 3;
const MAX_REMEMBERED = 20_000;
const START_OF_FILE = { accept: 'image/*', range: 'bytes=0-131071', 'accept-encoding': 'identity' };

export class ImageSizes {
	readonly #caller: Caller;
	readonly #sizes = new LRUCache<string, string>({ max: MAX_REMEMBERED, ttl: HOUR_MS });

	constructor(caller: Caller) {
		this.#caller = caller;
	}

	/** The function gives a width, a space and a height. It gives nothing for an image that is broken. */
	forPage(job: Job, gate: Gate): (url: string) => Promise<string> {
		let leftMs = MAX_PAGE_MS;
		return async (url) => {
			if (!/^https?:/.test(url) || !URL.canParse(url) || gate.isBlocked(new URL(url))) return '';
			if (this.#sizes.has(url) || leftMs <= 0) return this.#sizes.get(url) ?? '';
			const startedAt = performance.now();
			const size = await this.#measure(job, new URL(url), AbortSignal.timeout(Math.ceil(leftMs))).catch(() => '');
			leftMs -= performance.now() - startedAt;
			if (size) this.#sizes.set(url, size);
			return size;
		};
	}

	async #measure(job: Job, url: URL, signal: AbortSignal, redirects = 0): Promise<string> {
		const { statusCode, headers, body } = await askAgain(
			job,
			{ url: url.href, headers: START_OF_FILE },
			this.#caller,
			signal,
		);
		if (statusCode < 300) {
			const { width = 0, height = 0, orientation = 1 } = imageMeta(body);
			// From 5 on, the camera was held on its side.
			return orientation >= 5 ? `${height} ${width}` : `${width} ${height}`;
		}
		const next = resolveLocation(headers.location, url.href);
		const mayFollow = next && redirects < MAX_REDIRECTS && (next.host === url.host || isAllowedHost(job, next));
		return mayFollow ? this.#measure(job, next, signal, redirects + 1) : '';
	}
}
