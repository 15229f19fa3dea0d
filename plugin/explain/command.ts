import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import type { Explanation } from '../../protocol/explain.ts';
import { defineCommand, type LocalNode } from '../cluster/commands.ts';
import { runOnOwner } from '../cluster/routing.ts';
import { explain as explainRow } from './explain.ts';
import { readAnySpelling } from '../schedule/find.ts';

const EXPLAIN = defineCommand({ name: 'explain', run: ({ context }, key: string) => explainRow(context, [key]) });

/** Explains the row of the first device that has one. */
export function explain(local: LocalNode, asked: PageRequest): Promise<Explanation> {
	return readAnySpelling(local, asked, async (page) => {
		const keys = pagesOf(page, local.context.options()).map(keyOfPage);
		for (const key of keys) {
			const explanation = await runOnOwner(local, EXPLAIN, key, () => key);
			if (explanation) return explanation;
		}
		throw new HttpError(404, `${quote(keys[0])} is not scheduled`);
	});
}
