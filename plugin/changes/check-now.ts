import { HttpError, quote } from '../../protocol/errors.ts';
import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import type { Queued } from '../../protocol/schedule.ts';
import { defineCommand } from '../cluster/commands.ts';
import { scatter } from '../cluster/routing.ts';
import { maxRenderAgeOf } from '../domain/checks.ts';
import { refuseIfExcluded } from '../domain/rules.ts';
import { resolveSpelling, withHint } from '../schedule/find.ts';
import type { Context } from '../sync/context.ts';
import { markRows } from './mark-rows.ts';

const CHECK_NOW = defineCommand({
	name: 'checkNow',
	run: (context, keys: readonly string[]) => markRows(context, new Map(keys.map((key) => [key, context.clock.now()]))),
});

/** Treats one page as `changed` would: it is checked against fresh answers, and rendered only if one differs. */
export async function checkNow(context: Context, asked: PageRequest): Promise<Queued> {
	const options = context.options();
	refuseIfExcluded(options, pagesOf(asked, options)[0].url, 409);
	const { rows, hint } = await resolveSpelling(context, asked);
	if (rows.length === 0) throw withHint(new HttpError(404, `url: ${quote(asked.url)} is not scheduled`), hint);
	const keys = rows.map(keyOfPage);
	if (maxRenderAgeOf(options, keys[0]) === 0) {
		throw new HttpError(409, 'checks are off for this page; set maxRenderAge, such as to 7d');
	}
	await scatter(context, CHECK_NOW, keys, String);
	return { queued: keys.length };
}
