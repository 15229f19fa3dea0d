import { toCacheKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import type { Recached, RecacheRequest } from '../../protocol/serving.ts';
import { changed } from '../changes/changed.ts';
import { defineCommand } from '../cluster/commands.ts';
import { mapOnOwners } from '../cluster/routing.ts';
import { findRowAnywhere } from '../schedule/find.ts';
import { renderNow } from '../schedule/schedule.ts';
import type { Context } from '../sync/context.ts';
import { admitUrl } from './admission.ts';
import { queueMisses } from './misses.ts';

/** A page with a row is rendered now. One without is a miss, so that a token cannot grow the table past their limits. */
const RECACHE = defineCommand({
	name: 'recache',
	async run(context, keys: readonly string[]): Promise<boolean[]> {
		const rows = await context.store.schedule.read(keys);
		const known = keys.filter((_, index) => rows[index] !== undefined);
		const unknown = keys.filter((_, index) => rows[index] === undefined);
		await renderNow(context, known.map(splitCacheKey));
		const areQueued = await queueMisses(context, unknown);
		const refused = new Set(unknown.filter((_, index) => !areQueued[index]));
		return keys.map((key) => !refused.has(key));
	},
});

export async function recache(
	context: Context,
	{ url, urls = [], inputs, adaptiveType }: RecacheRequest,
): Promise<Recached> {
	const options = context.options();
	const given = [...new Set(url === undefined ? urls : [url, ...urls])];
	const devices = options.deviceTypes.filter((device) => device === adaptiveType);
	const skipped: Recached['skipped'] = [];
	const urlsByKey = new Map<string, string>();
	for (const url of given) {
		const admitted = admitUrl(options, url.trim());
		if ('rejection' in admitted) {
			skipped.push({ url, reason: admitted.rejection });
			continue;
		}
		for (const deviceType of devices.length > 0 ? devices : options.deviceTypes) {
			const row = await findRowAnywhere(context, { url: url.trim(), deviceType });
			urlsByKey.set(toCacheKey(row?.url ?? admitted.normal, deviceType), url);
		}
	}
	if (given.length > 0 && skipped.filter(({ reason }) => reason === 'url-invalid').length === given.length) {
		throw new HttpError(400, `url: ${quote(given[0])} is not an absolute http or https URL that can be rendered`);
	}
	const change = inputs?.length ? await changed(context, inputs) : undefined;
	const keys = [...urlsByKey.keys()];
	const areQueued = await mapOnOwners(context, RECACHE, keys, (key) => key);
	const refused = new Set(keys.filter((_, index) => !areQueued[index]).map((key) => urlsByKey.get(key)!));
	for (const url of refused) skipped.push({ url, reason: 'too-many-misses' });
	return { queued: areQueued.filter(Boolean).length, skipped, ...change };
}
