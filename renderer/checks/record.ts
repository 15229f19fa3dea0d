/** Reads the record in a job, and puts a new one in a result. */
import type { Job, Rendering } from '../../client/index.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { fitsInRecord, MAX_INPUTS, type Input, type InputRecord } from '../../protocol/inputs.ts';
import { maskPasswords } from '../../protocol/secrets.ts';

/** A page that was only fetched is no stand-in for one from the browser. */
type RendererKind = 'fetch' | 'browser';

/** It rises when the browser would make another page of the same inputs, or records more of them. */
const BROWSER_EDITION = 2;

/** Undefined if the job has no record, or one of a page that was made in another way. */
export function recordOf(kind: RendererKind, job: Job): InputRecord | undefined {
	const record = job.check?.record;
	return record?.settings === settingsOf(kind, job) ? record : undefined;
}

/** The fields of a result that say what its page was made from. */
export function toRecord(
	kind: RendererKind,
	job: Job,
	made: Omit<InputRecord, 'settings'>,
): Pick<Rendering, 'record' | 'uncheckable'> {
	const record = { settings: settingsOf(kind, job), ...made };
	return fitsInRecord(record) ? { record } : { uncheckable: 'too-large' };
}

/** For a page with no record. Undefined if there are too many to list. */
export function toInputUrls(urls: readonly string[]): string[] | undefined {
	const distinct = [...new Set(urls)];
	return distinct.length <= MAX_INPUTS && distinct.join().length <= 64 * 1024 ? distinct : undefined;
}

/** For a full render that followed a check. With no changed input, it is a verification. */
export function withVerdictOfCheck(rendering: Rendering, job: Job, changed: Input | undefined): Rendering {
	if (!changed) return { ...rendering, inputsUnchanged: true };
	return { ...rendering, changedInput: maskPasswords(changed.url ?? job.url) };
}

/** The result of a check that found no change. */
export function unchanged(job: Job, facts: Pick<Rendering, 'hadNoise' | 'passedBy'> = {}): Rendering {
	const { hadNoise, passedBy } = facts;
	const keptMaxAge = job.check?.maxAgeMs !== undefined;
	return {
		outcome: 'unchanged',
		...(keptMaxAge && { keptMaxAge }),
		...(hadNoise && { hadNoise }),
		...(passedBy && { passedBy }),
	};
}

function settingsOf(kind: RendererKind, { render = {} }: Job): string {
	if (kind === 'fetch') return kind;
	const { waitFor, block, remove, keepScripts, forCrawlers, allowedHosts, optional, reads } = render;
	const fields = [waitFor, block, remove, keepScripts, forCrawlers, allowedHosts, optional, reads];
	return digestOf(JSON.stringify([BROWSER_EDITION, ...fields]));
}
