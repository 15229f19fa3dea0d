/** The URLs that a stored page was made from. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { urlsOfRecord } from '../checks/input-records.ts';
import type { PageHead } from '../domain/page.ts';
import type { Context } from '../sync/context.ts';

export interface PageInputs {
	/** The first is the page's own. */
	urls: string[];
	/** False if the page may have others. */
	areAll: boolean;
}

export function hasKnownInputs({ inputs, inputUrls }: PageHead): boolean {
	return (inputs ?? inputUrls) !== undefined;
}

export async function inputsOf(context: Context, key: string, page: PageHead | undefined): Promise<PageInputs> {
	const listed = page?.inputs === undefined ? page?.inputUrls : await urlsOfRecord(context, page.inputs);
	const known = listed?.filter((url) => url !== undefined) ?? [];
	return { urls: [splitCacheKey(key).url, ...known], areAll: known.length === listed?.length };
}
