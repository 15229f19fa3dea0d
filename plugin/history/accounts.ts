/** The account of a page's last render, kept for as long as something is wrong with that render. */
import { ruleToPaste } from '../../protocol/account.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { hashOfEndpoint } from '../../protocol/endpoints.ts';
import type { ExplainedAccount } from '../../protocol/page-history.ts';
import type { RenderResult } from '../../protocol/results.ts';
import type { Decision } from '../domain/decide.ts';
import { ruleFor } from '../domain/rules.ts';
import type { Findings } from '../domain/ruling.ts';
import type { Context } from '../sync/context.ts';

/** The caller holds the row's key lock. */
export async function keepAccount(
	{ store, clock }: Context,
	{ key, row, page }: Findings,
	{ account, endpoints }: RenderResult,
	{ outcome, nextRow }: Decision,
): Promise<void> {
	const hasFailed = outcome!.outcome === 'failed';
	const failed = hasFailed ? (endpoints?.failed ?? []).map(({ endpoint }) => hashOfEndpoint(endpoint)) : [];
	// A row that was removed and scheduled again has lost its page, but not its account.
	const mayHaveOne = !page || (row.failingSince ?? page.partial ?? page.uncheckable) !== undefined;
	if (nextRow && (account || failed.length > 0)) {
		await store.accounts.write([[key, { at: clock.now(), account, failed }]]);
	} else if (mayHaveOne && (!nextRow || !(hasFailed || outcome!.outcome === 'unchanged'))) {
		await store.accounts.drop([key]);
	}
}

export async function explainAccount({ store, options }: Context, key: string): Promise<ExplainedAccount | null> {
	const [stored] = await store.accounts.read([key]);
	if (!stored?.account) return null;
	const { at, account } = stored;
	const { url } = splitCacheKey(key);
	const match = ruleFor(options(), url)?.match ?? new URL(url).pathname;
	return { at, ...account, rule: account.remedy ? ruleToPaste(match, account.remedy) : null };
}
