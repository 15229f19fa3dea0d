/** Gives the jobs of a renderer that asked for checks the records that it is to check. */
import { messageOf } from '../../protocol/errors.ts';
import { MAX_RECORD_BYTES_PER_CLAIM, type JobCheck } from '../../protocol/inputs.ts';
import { normalizeRow } from '../domain/row.ts';
import { maxRenderAgeOf, reasonToRender } from '../domain/checks.ts';
import { loadRecords } from './input-records.ts';
import type { PageHead } from '../domain/page.ts';
import type { Context } from '../sync/context.ts';

/** Verifications are most of what a pass of checks costs. */
const VERIFIED_SHARE = 0.04;
/** After this many checks in a row, a page is verified as soon as the share allows. */
const CHECKS_TO_CERTAINTY = 200;

/** One for each key. A job with none is rendered in full, and its inputs are not recorded. */
export async function checksFor(context: Context, keys: readonly string[]): Promise<(JobCheck | undefined)[]> {
	const { maxRenderAge, rules } = context.options();
	if (keys.length === 0 || (maxRenderAge === 0 && !rules.some((rule) => rule.maxRenderAge))) return [];
	try {
		return await readChecks(context, keys);
	} catch (error) {
		// The jobs are leased already, and a full render is always right.
		context.log.warn('could not read the records for a claim', messageOf(error));
		return [];
	}
}

async function readChecks(context: Context, keys: readonly string[]): Promise<(JobCheck | undefined)[]> {
	const { store, options, clock, invalidations } = context;
	if (invalidations.isBehind) await invalidations.refresh();
	const rows = await store.schedule.read(keys);
	const pages = await Promise.all(keys.map((key) => store.pages.read(key)));
	const texts = keys.map((key, index) => {
		const row = normalizeRow(key, rows[index]);
		const mayCheck = row && !reasonToRender(row, pages[index], invalidations.current, options(), clock.now());
		return mayCheck ? pages[index]!.inputs : undefined;
	});
	let roomBytes = MAX_RECORD_BYTES_PER_CLAIM;
	return (await loadRecords(context, texts)).map((record, index) => {
		const page = pages[index];
		if (maxRenderAgeOf(options(), keys[index]) === 0 || page?.uncheckable === 'failed-verification') return undefined;
		if (!record || roomBytes < 0 || (roomBytes -= Buffer.byteLength(JSON.stringify(record))) < 0) return {};
		return isToBeVerified(context, page!) ? { record, verify: true } : { record };
	});
}

/** Chance picks the page, since a fixed turn could miss the same pages in every pass. A count holds the share. */
function isToBeVerified({ memory, random }: Context, { checksSinceRender = 0 }: PageHead): boolean {
	const chance = Math.max(VERIFIED_SHARE, checksSinceRender / CHECKS_TO_CERTAINTY);
	return random() < chance && memory.stats.takeVerification(VERIFIED_SHARE);
}
