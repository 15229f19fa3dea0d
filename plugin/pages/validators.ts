import fresh from 'fresh';
import { hashText } from '../../protocol/hash.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { isSameVersion, type PageHead } from '../domain/page.ts';

export type Validators = Pick<PageHead, 'etag' | 'modifiedAt'>;

type Render = Pick<PageHead, 'statusCode' | 'headers' | 'digest' | 'digests' | 'renderedAt'>;

const ENTITY_TAG = /^(W\/)?"[^"]*"$/;
/** A page that has had this many tags from its origin gets ours from then on. */
const MAX_USED_ETAGS = 16;

/**
 * An origin's validators describe its shell, which can stay the same, or come back, while the rendered page changes. So
 * each is used only when it is new, a page that changed without them gets ours, and the same version keeps what it has.
 * `isFirst` says that the row has had no earlier render, whose validators a caller may hold although its page is gone.
 */
export function chooseValidators(
	page: Render,
	before: PageHead | undefined,
	isFirst: boolean,
): Validators & Pick<PageHead, 'usedEtags' | 'firstDigest'> {
	if (before && (before.digest === page.digest || isSameVersion(before, page))) {
		const { etag, usedEtags, modifiedAt, firstDigest = before.digest } = before;
		return { etag, usedEtags, modifiedAt, firstDigest: firstDigest === page.digest ? undefined : firstDigest };
	}
	const isHistoryKnown = before !== undefined || isFirst;
	return {
		...chooseEtag(page, before, isFirst),
		modifiedAt: isHistoryKnown ? chooseDate(page, before) : toSecond(page.renderedAt),
	};
}

function chooseEtag(
	page: Render,
	before: PageHead | undefined,
	isFirst: boolean,
): Pick<PageHead, 'etag' | 'usedEtags'> {
	const { etag: given = '' } = page.headers;
	const usedEtags = before === undefined && isFirst ? '' : before?.usedEtags;
	const used = usedEtags?.split(' ').filter(Boolean);
	const hash = hashText(weakTag(given)).toString(36);
	if (used && used.length < MAX_USED_ETAGS && ENTITY_TAG.test(given) && !used.includes(hash)) {
		return { etag: given, usedEtags: [...used, hash].join(' ') };
	}
	return { etag: `W/"${page.digest}"`, usedEtags };
}

function chooseDate(page: Render, before: PageHead | undefined): number {
	const { 'last-modified': given = '' } = page.headers;
	const stated = given === before?.headers['last-modified'] ? NaN : Date.parse(given);
	const changedAt = stated <= page.renderedAt ? stated : page.renderedAt;
	// HTTP dates count whole seconds, and a changed page must be later than the one it replaces.
	return Math.max(before ? before.modifiedAt + SECOND_MS : 0, toSecond(changedAt));
}

function toSecond(time: number): number {
	return Math.floor(time / SECOND_MS) * SECOND_MS;
}

export function weakTag(etag: string): string {
	return etag.startsWith('W/') ? etag : `W/${etag}`;
}

/** Whether the caller's copy is current, by RFC 9110: `if-none-match` compares weakly, and overrides the date. */
export function isUnmodified(page: Validators, ifNoneMatch?: string, ifModifiedSince?: string): boolean {
	if (ifNoneMatch === undefined && ifModifiedSince === undefined) return false;
	// `fresh` splits the header at every comma, also at one inside an origin's tag.
	if (ifNoneMatch !== undefined && weakTag(ifNoneMatch) === weakTag(page.etag)) return true;
	return fresh(
		{ 'if-none-match': ifNoneMatch, 'if-modified-since': ifModifiedSince },
		{ etag: page.etag, 'last-modified': new Date(page.modifiedAt).toUTCString() },
	);
}
