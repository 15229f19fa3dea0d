/** Gives the jobs of a renderer that asked for checks the records that it is to check. */
import { MAX_RECORD_BYTES_PER_CLAIM, type JobCheck } from '../../protocol/inputs.ts';
import { newCodeFor } from '../deploys/passing.ts';
import { isRecalled } from '../deploys/trials.ts';
import { maxRenderAgeOf, reasonToRender } from '../domain/checks.ts';
import type { PageHead } from '../domain/page.ts';
import type { Holdings } from '../domain/standing.ts';
import type { Context } from '../sync/context.ts';
import { loadRecords } from './input-records.ts';

/** Verifications are most of what a pass of checks costs. A page that canaries have passed has the second chance. */
const [USUAL_CHANCE, PASSED_CHANCE] = [0.02, 0.03];
/** The other pages leave some of this share to those that are being passed. */
const [MAX_SHARE, MAX_USUAL_SHARE] = [0.04, 0.035];
/** After this many checks in a row, a page is verified as soon as the share allows. */
const CHECKS_TO_CERTAINTY = 200;

/** One for each page. A job with none is rendered in full, and its inputs are not recorded. */
export async function checksFor(
	context: Context,
	holdings: readonly Holdings<PageHead>[],
	history = false,
): Promise<(JobCheck | undefined)[]> {
	const { options, clock, invalidations } = context;
	const texts = await Promise.all(
		holdings.map(async ({ row, page }) => {
			// Any other renderer might go by an answer from before the change.
			if (!row || (row.owesCheck && !history)) return undefined;
			if (reasonToRender(row, page, invalidations.current, options(), clock.now())) return undefined;
			return (await isRecalled(context, page)) ? undefined : page!.inputs;
		}),
	);
	const records = await loadRecords(context, texts);
	const newCodes = await Promise.all(
		records.map((record, index) => (record && history ? newCodeFor(context, holdings[index], record) : undefined)),
	);
	let roomBytes = MAX_RECORD_BYTES_PER_CLAIM;
	return holdings.map(({ key, row, page }, index) => {
		const [record, newCode] = [records[index], newCodes[index]];
		const check: JobCheck = row?.owesCheck ? { maxAgeMs: Math.max(0, clock.now() - (row.changedAt ?? Infinity)) } : {};
		// The inputs of a page that is never checked are still wanted, for `changed`.
		if (maxRenderAgeOf(options(), key) === 0 || page?.uncheckable === 'failed-verification') {
			return history ? check : undefined;
		}
		if (!record || roomBytes < 0) return check;
		const toCheck = newCode ? { record, newCode } : { record };
		if ((roomBytes -= Buffer.byteLength(JSON.stringify(toCheck))) < 0) return check;
		return { ...check, ...toCheck, ...(isToBeVerified(context, page!, newCode !== undefined) && { verify: true }) };
	});
}

/** Chance picks the page, since a fixed turn could miss the same pages in every pass. A count holds the share. */
function isToBeVerified({ memory, random }: Context, page: PageHead, isBeingPassed: boolean): boolean {
	if (isBeingPassed) return random() < PASSED_CHANCE && memory.stats.takeVerification(MAX_SHARE);
	const { passedBy, checksSinceRender = 0 } = page;
	const chance = Math.max(passedBy ? PASSED_CHANCE : USUAL_CHANCE, checksSinceRender / CHECKS_TO_CERTAINTY);
	return random() < chance && memory.stats.takeVerification(MAX_USUAL_SHARE);
}
