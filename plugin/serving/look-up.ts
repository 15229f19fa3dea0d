/** Reads what crawlers get for one key from this node's tables: the stored page, or else a verdict. */
import { IDENTITY } from '../../protocol/content-coding.ts';
import type { StoredVerdict } from '../domain/page.ts';
import {
	answerFor,
	isLastRender,
	markedBy,
	pageInForce,
	standingUnder,
	termsOf,
	type Terms,
} from '../domain/standing.ts';
import { isAsciiContent, readSharedContent } from '../pages/content.ts';
import { readHoldings, type StoredHoldings } from '../pages/holdings.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { ServingContext } from './context.ts';

interface Body {
	statusCode: number;
	headers: Record<string, string>;
	/** The `content-type` as it is stored. */
	storedType?: string;
	/** Of a page's content, which noise can change under one `etag`. */
	digest?: string;
	encoding: string;
	content: Buffer;
	etag: string;
	modifiedAt: number;
}

/** An answer with all that it takes to judge it later, so that it can be cached or sent to a peer. */
export interface Servable extends Body, Terms {
	key: string;
	hasRow: boolean;
	/** Its next change will raise an event of its row on this node. That fails if the row has arrived ahead of its page. */
	isWatched: boolean;
}

export interface Found extends StoredHoldings {
	servable: Servable | undefined;
}

/** The protocol spells the type so. */
const UTF8_HTML = 'text/html;charset=UTF-8';
const PASSED_HEADERS = ['location', 'content-language', 'x-robots-tag', 'link'];

/** The content of `cached` is used again if the page still has it. */
export async function lookUp(
	{ store, options, invalidations }: Pick<ServingContext, 'store' | 'options' | 'invalidations'>,
	key: string,
	cached?: Servable,
): Promise<Found> {
	// One of these may be retired before the answer is judged, and its pages marked only after this read.
	const inForce = invalidations.current;
	// A page is stored before its row says so. In this order, a row that shows a finished render comes with its page.
	const holdings = await readHoldings(store, key, (await store.schedule.read([key]))[0]);
	const { row, verdict } = holdings;
	const [terms, page] = [termsOf(holdings, options()), pageInForce(holdings)];
	const body = terms && (await (page ? bodyOfPage(page, cached) : bodyOfVerdict(verdict!)));
	if (!terms || !body) return { ...holdings, servable: undefined };
	const headers = { ...body.headers, etag: body.etag, 'last-modified': new Date(body.modifiedAt).toUTCString() };
	const isWatched = isLastRender(row, terms.renderedAt);
	const servable = { ...body, ...markedBy(inForce, terms), headers, key, hasRow: row !== undefined, isWatched };
	return { ...holdings, servable };
}

/** Undefined if it may not be served any more. */
export function freshnessOf(
	{ invalidations }: Pick<ServingContext, 'invalidations'>,
	servable: Servable | undefined,
	now: number,
): 'hit' | 'stale' | undefined {
	return answerFor(standingUnder(servable, invalidations.current, now));
}

async function bodyOfPage(page: StoredPage, cached: Servable | undefined): Promise<Body | undefined> {
	const { statusCode, encoding, digest, modifiedAt } = page;
	const etag = `W/"${page.firstDigest ?? digest}"`;
	const storedType = page.headers['content-type'];
	const isCached = cached?.digest === digest && cached.encoding === encoding && cached.storedType === storedType;
	// A page whose file is lost is a miss, and so gets rendered again.
	const content = isCached ? cached.content : await readSharedContent(page).catch(() => undefined);
	if (!content) return undefined;
	const type = isCached ? cached.headers['content-type'] : await typeOf(storedType, content, encoding);
	return { statusCode, headers: headersOf(page, type), storedType, digest, encoding, content, etag, modifiedAt };
}

async function bodyOfVerdict(verdict: StoredVerdict): Promise<Body> {
	const { statusCode, encoding = IDENTITY, at, content = stubFor(statusCode) } = verdict;
	const headers = headersOf(verdict, await typeOf(verdict.headers['content-type'], content, encoding));
	return { statusCode, headers, encoding, content, etag: `W/"${statusCode}-${at}"`, modifiedAt: at };
}

function stubFor(statusCode: number): Buffer {
	const robots = statusCode === 200 ? '<meta name="robots" content="noindex">' : '';
	return Buffer.from(`<!doctype html><title>${statusCode === 200 ? 'Not indexed' : statusCode}</title>${robots}`);
}

function headersOf({ headers }: Pick<Body, 'headers'>, type: string): Record<string, string> {
	const passed = Object.entries(headers).filter(([name]) => PASSED_HEADERS.includes(name));
	return { ...Object.fromEntries(passed), 'content-type': type };
}

/** HTML with no label is ASCII, or names another encoding in a tag that a label would override. */
async function typeOf(type = UTF8_HTML, content: Buffer, encoding: string): Promise<string> {
	if (/^text\/html\s*;\s*charset="?utf-8"?$/i.test(type)) return UTF8_HTML;
	return /^text\/html$/i.test(type) && (await isAsciiContent(content, encoding)) ? UTF8_HTML : type;
}
