import { parseEncoding } from '../../protocol/content-coding.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { statusOfPage, type PageFacts } from '../../protocol/examine-page.ts';
import { REPLAYED_HEADERS } from '../../protocol/replayed-headers.ts';
import type { RenderResult } from '../../protocol/results.ts';
import type { PageHead } from '../domain/page.ts';
import { examine } from './examine.ts';

export type InspectedPage = PageFacts & Pick<PageHead, 'statusCode' | 'uploadDigest'>;

/** Hashing more than this would hold up the thread. */
const MAX_HASHED_BYTES = 2 ** 20;

/** The content that came with a result, still in the renderer's encoding. */
export class PageUpload {
	readonly result: RenderResult;
	readonly content: Buffer;
	readonly encoding: string;
	readonly #needsSummary: boolean;
	#inspected: Promise<InspectedPage | undefined> | undefined;

	constructor(result: RenderResult, content: Buffer, needsSummary: boolean) {
		this.result = result;
		this.content = content;
		this.encoding = parseEncoding(result.headers?.['content-encoding']);
		this.#needsSummary = needsSummary;
	}

	/**
	 * Undefined if the page is empty. Throws a 400 or 413 if it could not be served, so that it replaces no good page.
	 * What is known of the `stored` page is not worked out again for the same content.
	 */
	inspect(stored: PageHead | undefined): Promise<InspectedPage | undefined> {
		return (this.#inspected ??= this.#inspect(stored));
	}

	async #inspect(stored: PageHead | undefined): Promise<InspectedPage | undefined> {
		const { content, encoding } = this;
		const { headers = {}, inputsUnchanged, summary } = this.result;
		const statusCode = statusOfPage(this.result.statusCode);
		const sent = JSON.stringify([statusCode, encoding, ...REPLAYED_HEADERS.map((name) => headers[name])]);
		const uploadDigest = content.length <= MAX_HASHED_BYTES ? digestOf(sent, content) : undefined;
		const needsSummary = this.#needsSummary;
		const known = stored && { headers: stored.headers, digest: stored.digest, summary: stored.summary };
		const isRepeat = uploadDigest !== undefined && stored?.uploadDigest === uploadDigest;
		const needs = { needsSummary, needsStableDigest: inputsUnchanged };
		const facts =
			isRepeat && (stored.summary || !needsSummary)
				? known
				: await examine({ content, encoding, statusCode, headers, known, summary, ...needs });
		return facts && { ...facts, statusCode, uploadDigest };
	}
}
