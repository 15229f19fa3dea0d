import type { UseQueryResult } from '@tanstack/preact-query';
import type { PageList } from '../../protocol/page-list.ts';
import { get, type Query } from '../api.ts';
import { useScan } from '../queries.ts';

/** `size` pages of the list, from `query.after` on. */
export function usePageList(query: Query, size: number, isHeld?: boolean): UseQueryResult<PageList> {
	return useScan(['pages', query, size], (signal) => readPages(query, size, signal), isHeld);
}

/** One request reads only a part of the table, and may find few pages there or none. */
export async function readPages(query: Query, size: number, signal: AbortSignal): Promise<PageList> {
	const list = await get<PageList>('pages', { ...query, limit: size }, signal);
	while (list.pages.length < size && list.next !== null) {
		const more = await get<PageList>('pages', { ...query, after: list.next, limit: size - list.pages.length }, signal);
		list.pages.push(...more.pages);
		list.next = more.next;
	}
	return list;
}

/** The start of typed text, if that is a scheme and a host, or looks like a host before its port or path. */
export function typedHostOf(text: string): string | undefined {
	return /^https?:\/\/[^/*]+|^(?:[\w-]+\.)+[\w-]+(?=[:/]|$)|^localhost(?=[:/])/i.exec(text)?.[0];
}

/** The pattern for what was typed: a pattern as it is, the start of a URL or path, or text anywhere in the URL. */
export function patternOf(search: string): string {
	if (search === '') return '';
	const isAnchored = /^(\*|\/|https?:\/\/)/i.test(search);
	// Without a path it may be the name of a file, whose case matters.
	const host = (!isAnchored && search.includes('/') && typedHostOf(search)) || '';
	return `${isAnchored ? '' : '*'}${host.toLowerCase()}${search.slice(host.length)}${search.includes('*') ? '' : '*'}`;
}
