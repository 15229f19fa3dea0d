import type { PageKey } from '../../protocol/cache-key.ts';
import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import type { Queued } from '../../protocol/schedule.ts';
import { defineCommand } from '../cluster/commands.ts';
import { scatter } from '../cluster/routing.ts';
import { refuseIfExcluded } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import { renderNow as requestOwn } from './schedule.ts';
import { resolveSpelling, withHint } from './find.ts';

const RENDER_NOW = defineCommand({ name: 'renderNow', run: requestOwn });

/** A page with no row is rendered once, under the spelling that was given. */
export async function renderNow(context: Context, asked: PageRequest): Promise<Queued> {
	const { rows, hint } = await resolveSpelling(context, asked);
	try {
		const pages = (rows.length > 0 ? rows : [asked]).flatMap((page) => pagesOf(page, context.options()));
		for (const { url } of pages) refuseIfExcluded(context.options(), url, 409);
		await requestRenders(context, pages);
		return { queued: pages.length, hint };
	} catch (error) {
		throw withHint(error, hint);
	}
}

export async function requestRenders(context: Context, pages: readonly PageKey[]): Promise<void> {
	await scatter(context, RENDER_NOW, pages, keyOfPage);
}
