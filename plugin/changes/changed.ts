import type { Changed } from '../../protocol/changed.ts';
import { HttpError } from '../../protocol/errors.ts';
import { areChecksOn } from '../domain/checks.ts';
import { spellingsToKeep } from '../domain/input-urls.ts';
import { invalidationId } from '../domain/invalidation.ts';
import { drawToken } from '../domain/job-id.ts';
import type { Context } from '../sync/context.ts';
import { countUnknown } from './unknown.ts';

/** Stores one record, which every node's leader then applies to its own rows. */
export async function changed(context: Context, given: readonly string[]): Promise<Changed> {
	const { store, clock, options, random } = context;
	if (!areChecksOn(options())) {
		throw new HttpError(409, 'checks are off, so no page has a record of its inputs; set maxRenderAge, such as to 7d');
	}
	const at = clock.now();
	const inputs = [...new Set(given.flatMap((input) => spellingsToKeep(input, at)))];
	const id = invalidationId(at, drawToken(random));
	const [, unknown] = await Promise.all([store.changes.write([[id, { at, inputs }]]), countUnknown(context)]);
	return { at, unknown };
}
