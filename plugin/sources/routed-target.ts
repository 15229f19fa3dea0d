import type { Page } from '../core/cache-key.ts';
import type { Target } from './target.ts';

/** A GET without a body, else a POST. */
export type CallRoute = <Answer>(route: string, body?: object) => Promise<Answer>;

/** A schedule that is reached through its routes, which in a cluster take each row to its owner. */
export function routedTarget(call: CallRoute): Target {
	return {
		schedule: (rows, source) => call('schedule', { rows, source }),
		async *listedBy(source: string): AsyncIterable<Page[]> {
			for await (const { rows } of pagesOfExport<{ rows: Page[]; next: string | null }>(call, source)) yield rows;
		},
		async unlist(rows: Page[], source: string): Promise<number> {
			return (await call<{ removed: number }>('remove', { rows, source })).removed;
		},
	};
}

export async function* pagesOfExport<Paged extends { next: string | null }>(
	call: CallRoute,
	source?: string,
): AsyncIterable<Paged> {
	for (let after: string | null = ''; after !== null;) {
		const query = new URLSearchParams(source === undefined ? { after } : { after, source });
		const page: Paged = await call(`export?${query}`);
		yield page;
		after = page.next;
	}
}
