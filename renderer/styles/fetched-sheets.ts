import { isUtf8 } from 'node:buffer';
import { resolveLocation } from '../../protocol/location.ts';
import type { ResponseHead } from '../http.ts';
import { withoutFragment } from '../verdict.ts';

const MAX_REDIRECTS = 20;

/** The style sheets that one page has loaded, as their origins sent them. */
export class FetchedSheets {
	readonly #answers = new Map<string, ResponseHead & { body: Buffer }>();

	add(url: string, head: ResponseHead, body: Buffer): void {
		this.#answers.set(url, { ...head, body });
	}

	/** Undefined unless the URL led to CSS in UTF-8. Anything else may be private, and must not get into a page. */
	get(url: string, redirects = 0): { url: string; css: string } | undefined {
		const answer = URL.canParse(url) ? this.#answers.get(withoutFragment(url)) : undefined;
		if (!answer || redirects > MAX_REDIRECTS) return undefined;
		const { statusCode, headers, body } = answer;
		if (statusCode !== 200) return this.get(resolveLocation(headers.location, url)?.href ?? '', redirects + 1);
		const isCss = /^\s*text\/css/i.test(headers['content-type'] ?? '') && isUtf8(body);
		return isCss ? { url, css: new TextDecoder().decode(body) } : undefined;
	}
}
