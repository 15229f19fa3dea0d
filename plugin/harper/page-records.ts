/** A page's head as it is stored: in the page's own record, and in the amendment that may follow that record. */
import { isDeepStrictEqual } from 'node:util';
import type { PageHead } from '../domain/page.ts';
import type { HarperRecord } from './api.ts';

/** The fields that have no column share `details`, so that all records have one shape and Harper names their fields once. */
export function toPageRecord(cacheKey: string, head: PageHead): HarperRecord {
	const { statusCode, headers, encoding, digest, etag, usedEtags, modifiedAt, renderedAt, inputs, ...details } = head;
	return {
		cacheKey,
		statusCode,
		headers: JSON.stringify(headers),
		encoding,
		digest,
		etag,
		usedEtags: usedEtags ?? null,
		modifiedAt,
		renderedAt,
		inputs: inputs ?? null,
		details: JSON.stringify(details),
	};
}

/** The fields that differ from the page's record. Null unsets one. */
export type Changes = Record<string, unknown>;

export function changesTo(page: HarperRecord, amendment: HarperRecord | null | undefined): Changes {
	return amendment?.pageId === idOf(page) ? (JSON.parse(String(amendment.changes)) as Changes) : {};
}

export function readHead(page: HarperRecord, changes: Changes): PageHead {
	const head = unamendedHead(page);
	for (const name in changes) (head as unknown as HarperRecord)[name] = changes[name] ?? undefined;
	return head;
}

/** It includes the `earlier` changes, and so replaces their amendment. `head` is the page with those changes. */
export function toAmendment(
	page: HarperRecord,
	earlier: Changes,
	head: PageHead,
	fields: Partial<PageHead>,
): HarperRecord {
	const changes = { ...earlier };
	for (const [name, value] of Object.entries(fields)) {
		if (!isDeepStrictEqual(value, head[name as keyof PageHead])) changes[name] = value ?? null;
	}
	return { cacheKey: page.cacheKey, pageId: idOf(page), changes: JSON.stringify(changes) };
}

/** An amendment is void once its page is replaced, so a new page need not delete it. */
function idOf({ renderedAt, digest }: HarperRecord): string {
	return `${Number(renderedAt)} ${String(digest)}`;
}

function unamendedHead(page: HarperRecord): PageHead {
	const { usedEtags, inputs, details } = page;
	const head = (typeof details === 'string' ? JSON.parse(details) : {}) as PageHead;
	head.statusCode = Number(page.statusCode);
	head.headers = JSON.parse(String(page.headers)) as Record<string, string>;
	head.encoding = String(page.encoding);
	head.digest = String(page.digest);
	head.etag = String(page.etag);
	head.usedEtags = typeof usedEtags === 'string' ? usedEtags : undefined;
	head.modifiedAt = Number(page.modifiedAt);
	head.renderedAt = Number(page.renderedAt);
	head.inputs = typeof inputs === 'string' ? inputs : undefined;
	return head;
}
