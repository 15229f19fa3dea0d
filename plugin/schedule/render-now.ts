import type { PageKey } from '../../protocol/cache-key.ts';
import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import type { Queued } from '../../protocol/schedule.ts';
import { defineCommand, type LocalNode } from '../cluster/commands.ts';
import { scatter } from '../cluster/routing.ts';
import { refuseIfExcluded } from '../domain/rules.ts';
import { renderNow as requestOwn } from './schedule.ts';
import { resolveSpelling, withHint } from './find.ts';

const RENDER_NOW = defineCommand({
	name: 'renderNow',
	run: ({ context, writer }, pages: readonly PageKey[]) => requestOwn(context, writer, pages),
});

/** A page with no row is rendered once, under the spelling that was given. */
export async function renderNow(local: LocalNode, asked: PageRequest): Promise<Queued> {
	const { rows, hint } = await resolveSpelling(local, asked);
	try {
		const pages = (rows.length > 0 ? rows : [asked]).flatMap((page) => pagesOf(page, local.context.options()));
		for (const { url } of pages) refuseIfExcluded(local.context.options(), url, 409);
		await requestRenders(local, pages);
		return { queued: pages.length, hint };
	} catch (error) {
		throw withHint(error, hint);
	}
}

export async function requestRenders(local: LocalNode, pages: readonly PageKey[]): Promise<void> {
	await scatter(local, RENDER_NOW, pages, keyOfPage, (batch) => batch);
}
