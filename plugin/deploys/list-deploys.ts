import { groupBy } from '../../protocol/batches.ts';
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import type { Deploy, DeployedKind } from '../../protocol/deploys.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { Trial } from '../domain/kind.ts';
import type { Context } from '../sync/context.ts';
import { canariesOf } from './canaries.ts';
import { latestEvents, readTrial } from './trials.ts';

const MAX_DEPLOYS = 20;
/** Of all the deploys together. */
const MAX_KINDS = 200;

/** The newest come first. */
export async function listDeploys(context: Context): Promise<Deploy[]> {
	const ids = new Set((await latestEvents(context, 'seen', MAX_KINDS)).map(({ trial }) => trial));
	const read = await Promise.all([...ids].map((id) => readTrial(context, id)));
	const trials = read.filter((trial) => trial?.seen !== undefined) as Trial[];
	const deploys = [...groupBy(trials, ({ seen }) => `${hostOfKey(seen!.key)} ${seen!.deploy}`).values()];
	return Promise.all(
		deploys.slice(0, MAX_DEPLOYS).map(async (ofDeploy) => {
			const changedFirst = ofDeploy.toSorted((one, other) => +!one.failed - +!other.failed);
			return {
				host: hostOfKey(ofDeploy[0].seen!.key)!,
				seenAt: Math.min(...ofDeploy.map(({ seen }) => seen!.at)),
				rendersSaved: ofDeploy.reduce((sum, { rendersSaved }) => sum + rendersSaved, 0),
				kinds: await Promise.all(changedFirst.map((trial) => describeKind(context, trial))),
			};
		}),
	);
}

async function describeKind(
	context: Context,
	{ id, seen, passed, failed, rendersSaved }: Trial,
): Promise<DeployedKind> {
	const { url, deviceType } = splitCacheKey((failed ?? seen!).key);
	let state: DeployedKind['state'] = failed ? 'changed' : 'same';
	if (!failed && !passed) state = (await canariesOf(context, id)).pending.length > 0 ? 'testing' : 'untested';
	return { example: maskPasswords(url), deviceType, state, rendersSaved };
}
