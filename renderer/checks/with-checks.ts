import type { Job, Render, Rendering } from '../../client/index.ts';
import { isCode, type Input, type InputRecord } from '../../protocol/inputs.ts';
import { assertAllowedHost, type Freshness } from '../renderer.ts';
import { endpointOfInput, isChanged, type Check, type Checker, type Finding } from './checker.ts';
import { isSameRequest } from './liars.ts';
import { LastVisits } from './recency.ts';
import { recordOf, toInputUrls, unchanged, withVerdictOfCheck } from './record.ts';

export interface CheckingBrowser {
	checker: Checker;
	render(job: Job, signal: AbortSignal, freshness: Freshness): Promise<Rendering>;
	/** From now on, checks ask this origin through the browser. */
	reachByBrowser(origin: string): void;
}

/** Opens a page in the browser only if an input in its record has changed. */
export function withChecks(browser: CheckingBrowser): Render {
	const visits = new LastVisits();
	return (job, signal) =>
		visits.during(job, async (lastEndedAt): Promise<Rendering> => {
			assertAllowedHost(job);
			const { maxAgeMs = Infinity, verify = false } = job.check ?? {};
			const notBefore = Math.max(lastEndedAt, Date.now() - maxAgeMs);
			const isForced = verify || maxAgeMs < Infinity || job.history?.isRequested === true;
			// A render may have been asked for because of a deploy, so it uses nothing from before it came due.
			const freshness = { notBefore: Math.max(job.dueAt, notBefore), trustsValidators: !isForced };
			const record = recordOf('browser', job);
			if (!record) return browser.render(job, signal, freshness);

			const check = { job, structure: record.structure, notBefore, signal };
			const { findings, passedBy } = await checkRecord(browser.checker, check, record);
			const changed = findings.find(isChanged);
			if (!changed && !verify) return unchanged(job, { hadNoise: findings.some(({ is }) => is === 'noise'), passedBy });
			// The browser may hold the old copy of the script or style that has changed.
			if (changed?.input.kind === 'script' || changed?.input.kind === 'style') freshness.notBefore = Date.now();
			const rendering = withVerdictOfCheck(await browser.render(job, signal, freshness), job, changed?.input);
			if (!changed) return { ...rendering, ...(passedBy && { passedBy }) };
			return isFalseAlarm(changed.input, rendering)
				? afterFalseAlarm(browser, check, changed.input, rendering)
				: rendering;
		});
}

/** If only the page's code has changed, and canaries have passed the new code, the page is checked against that. */
async function checkRecord(
	checker: Checker,
	check: Check,
	{ inputs }: InputRecord,
): Promise<{ findings: Finding[]; passedBy?: string }> {
	const { newCode } = check.job.check!;
	if (!newCode) return { findings: await checker.checkAll(check, inputs) };
	const hasNewDocument = newCode.inputs.some(({ kind }) => kind === 'document');
	const kept = inputs.filter((input) => !isCode(input) || (input.kind === 'document' && !hasNewDocument));
	const findings = await checker.checkAll(check, [...newCode.inputs, ...kept]);
	const changed = findings.find(isChanged)?.input;
	if (!changed) return { findings, passedBy: newCode.id };
	// The deploy may have been rolled back.
	return { findings: kept.includes(changed) ? findings : await checker.checkAll(check, inputs) };
}

/** The browser got what the record has, so the check may not reach the origin as the browser does. */
function isFalseAlarm(input: Input, { record }: Rendering): boolean {
	return !input.hasFailed && !!record?.inputs.some((now) => isSameRequest(now, input) && now.digest === input.digest);
}

async function afterFalseAlarm(
	{ checker, reachByBrowser }: CheckingBrowser,
	check: Check,
	input: Input,
	rendering: Rendering,
): Promise<Rendering> {
	const askAgain = async (): Promise<Finding> =>
		(await checker.checkAll({ ...check, notBefore: Date.now() }, [input]))[0];
	if (!isChanged(await askAgain())) return rendering;
	reachByBrowser(new URL(input.url ?? check.job.url).origin);
	const finding = await askAgain();
	if (!isChanged(finding)) return rendering;
	const atFault = endpointOfInput(check.job, input);
	const errors = [`A check of ${atFault} does not get what the browser does: ${finding.cause ?? 'its answer differs'}`];
	const { record, ...rest } = rendering;
	return {
		...rest,
		uncheckable: 'failed-request',
		inputUrls: toInputUrls(record!.inputs.flatMap(({ url }) => url ?? [])),
		account: { durationMs: 0, waits: [], requests: [], errors, atFault },
	};
}
