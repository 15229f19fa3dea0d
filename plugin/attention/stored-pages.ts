/** What the heads of stored pages call for. It rides on the slow count of the pages, so it reads none of them itself. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { UNCHECKABLE_BECAUSE } from '../../protocol/inputs.ts';
import { WARNING_WORDS } from '../../protocol/page-warnings.ts';
import { maxRenderAgeOf } from '../domain/checks.ts';
import type { PageHead } from '../domain/page.ts';
import { ruleForKey } from '../domain/rules.ts';
import { pageInForce, type Holdings } from '../domain/standing.ts';
import type { Context } from '../sync/context.ts';
import { Grouping, type Cause, type Groups } from './grouping.ts';

export class PageSurvey {
	readonly #context: Context;
	readonly #grouping = new Grouping();

	constructor(context: Context) {
		this.#context = context;
	}

	async add(holdings: Holdings<PageHead>): Promise<void> {
		const { store, options } = this.#context;
		const { key, row } = holdings;
		const { partial = [], warnings = [], uncheckable, uncheckedBy } = (row && pageInForce(holdings)) ?? {};
		const causes: Cause[] = [
			...partial.map((cause) => ({ kind: 'partial' as const, cause })),
			...warnings.map((warning) => ({ kind: 'warning' as const, cause: WARNING_WORDS[warning] })),
		];
		if (uncheckable && maxRenderAgeOf(options(), key) > 0) {
			const because = `A page cannot be checked if ${UNCHECKABLE_BECAUSE[uncheckable]}.`;
			causes.push({ kind: 'uncheckable', cause: uncheckedBy ?? because, detail: uncheckedBy && because });
		}
		if (causes.length === 0 || ruleForKey(options(), key)?.exclude) return;
		const [total] = await store.hits.read([key]);
		for (const cause of causes) this.#grouping.add(cause, { ...splitCacheKey(key), hits: total?.hits ?? 0 }, options());
	}

	/** It is kept in a table, so that a restart does not leave the view empty until the next count has ended. */
	async save(): Promise<void> {
		const groups = this.#grouping.read();
		if (JSON.stringify(groups) === JSON.stringify(await readSurvey(this.#context))) return;
		await this.#context.store.history.write([[keyOf(this.#context), groups]]);
	}
}

export async function readSurvey(context: Context): Promise<Groups> {
	const [saved] = await context.store.history.read([keyOf(context)]);
	return (saved as Groups | undefined) ?? { groups: [], isWhole: true };
}

function keyOf({ node }: Context): string {
	return `attention ${node}`;
}
