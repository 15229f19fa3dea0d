import type { PageKey } from '../../protocol/cache-key.ts';
import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import { defineCommand } from '../cluster/commands.ts';
import { runOnOwner } from '../cluster/routing.ts';
import { grantTimeOfPage, type PageHead } from '../domain/page.ts';
import { refuseIfExcluded } from '../domain/rules.ts';
import { readAnySpelling } from '../schedule/find.ts';
import type { Context } from '../sync/context.ts';
import { readSharedContent } from './content.ts';
import { isUnmodified } from './validators.ts';

/** The request headers of these names. */
export interface Conditions {
	ifNoneMatch?: string;
	ifModifiedSince?: string;
}

/** It has no content if the caller's copy is current. */
export type ReadPage = Pick<PageHead, 'statusCode' | 'headers' | 'encoding' | 'etag' | 'modifiedAt' | 'renderedAt'> & {
	content?: Buffer;
};

const READ_PAGE = defineCommand({
	name: 'readStoredPage',
	async run(
		context,
		{ url, deviceType, conditions, purgedAt }: PageKey & { conditions: Conditions; purgedAt?: number },
	): Promise<ReadPage> {
		const stored = await context.store.pages.read(keyOfPage({ url, deviceType }));
		if (!stored) throw new HttpError(404, `url: no page is stored for ${quote(url)} on ${quote(deviceType)}`);
		if (grantTimeOfPage(stored) <= (purgedAt ?? -Infinity)) {
			throw new HttpError(404, `url: the page of ${quote(url)} was purged, and has not been rendered again yet`);
		}
		const { statusCode, headers, encoding, etag, modifiedAt, renderedAt } = stored;
		const head = { statusCode, headers, encoding, etag, modifiedAt, renderedAt };
		const isCurrent = statusCode < 300 && isUnmodified(stored, conditions.ifNoneMatch, conditions.ifModifiedSince);
		return isCurrent ? head : { ...head, content: await readSharedContent(stored) };
	},
});

/** The last good render, on the first device that is meant. */
export function page(context: Context, asked: PageRequest, conditions: Conditions): Promise<ReadPage> {
	return readAnySpelling(context, asked, async (spelling) => {
		const { options, invalidations } = context;
		const [first] = pagesOf(spelling, options());
		refuseIfExcluded(options(), first.url, 404);
		if (invalidations.isBehind) await invalidations.refresh();
		// The owner may not have heard yet of a purge that this node has answered.
		const purgedAt = invalidations.current.latestPurge(first.url)?.at;
		return runOnOwner(context, READ_PAGE, { ...first, conditions, purgedAt }, keyOfPage);
	});
}
