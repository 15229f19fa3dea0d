/** Gives the jobs of a renderer that asked for checks the records that it is to check. */
import { messageOf } from '../../protocol/errors.ts';
import { MAX_RECORD_BYTES_PER_CLAIM, type JobCheck } from '../../protocol/inputs.ts';
import { normalizeRow } from '../domain/row.ts';
import { areChecksOn, maxRenderAgeOf, reasonToRender } from '../domain/checks.ts';
import { loadRecords } from './input-records.ts';
import type { PageHead } from '../domain/page.ts';
import type { Context } from '../sync/context.ts';

/** Verifications are most of what a pass of checks costs. */
const VERIFIED_SHARE = 0.04;
/** After this many checks in a row, a page is verified as soon as the share allows. */
const CHECKS_TO_CERTAINTY = 200;

/** One for each key. A job with none is rendered in full, and its inputs are not recorded. */
export async function checksFor(
	context: Context,
	keys: readonly string[],
	history = false,
): Promise<(JobCheck | undefined)[]> {
	if (keys.length === 0 || !areChecksOn(context.options())) return [];
	try {
		return await readChecks(context, keys, history);
	} catch (error) {
		// The jobs are leased already, and a full render is always right.
		context.log.warn('could not read the records for a claim', messageOf(error));
		return [];
	}
}

async function readChecks(
	context: Context,
	keys: readonly string[],
	history: boolean,
): Promise<(JobCheck | undefined)[]> {
	const { store, options, clock, invalidations } = context;
	if (invalidations.isBehind) await invalidations.refresh();
	const rows = (await store.schedule.read(keys)).map((stored, index) => normalizeRow(keys[index], stored));
	const pages = await Promise.all(keys.map((key) => store.pages.read(key)));
	const texts = rows.map((row, index) => {
		// Any other renderer might go by an answer from before the change.
		if (!row || (row.owesCheck && !history)) return undefined;
		return reasonToRender(row, pages[index], invalidations.current, options(), clock.now())
			? undefined
			: pages[index]!.inputs;
	});
	let roomBytes = MAX_RECORD_BYTES_PER_CLAIM;
	return (await loadRecords(context, texts)).map((record, index) => {
		const [row, page] = [rows[index], pages[index]];
		const check: JobCheck = row?.owesCheck ? { maxAgeMs: Math.max(0, clock.now() - (row.changedAt ?? Infinity)) } : {};
		// The inputs of a page that is never checked are still wanted, for `changed`.
		if (maxRenderAgeOf(options(), keys[index]) === 0 || page?.uncheckable === 'failed-verification')
			return history ? check : undefined;
		if (!record || roomBytes < 0 || (roomBytes -= Buffer.byteLength(JSON.stringify(record))) < 0) return check;
		return isToBeVerified(context, page!) ? { ...check, record, verify: true } : { ...check, record };
	});
}

/** Chance picks the page, since a fixed turn could miss the same pages in every pass. A count holds the share. */
function isToBeVerified({ memory, random }: Context, { checksSinceRender = 0 }: PageHead): boolean {
	const chance = Math.max(VERIFIED_SHARE, checksSinceRender / CHECKS_TO_CERTAINTY);
	return random() < chance && memory.stats.takeVerification(VERIFIED_SHARE);
}
