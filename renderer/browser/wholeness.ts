/** Whether a render may be stored. It is whole if the page came to rest, and all that it needs arrived. */
import type { Job } from '../../client/index.ts';
import type { Remedy } from '../../protocol/account.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { summarize } from '../../protocol/page-summary.ts';
import type { Drawing } from '../../protocol/results.ts';
import { readPage, type Reading } from '../reading.ts';
import { findFailures, type Failure } from './failures.ts';
import { describe, statusOf } from './traffic.ts';
import type { Sighting } from './visit.ts';

/** What is worked out from a visit. Without a page there is no `reading` and no `drawing`. */
export interface Findings {
	sighting: Sighting;
	failures: readonly Failure[];
	reading?: Reading;
	drawing?: Drawing;
}

export interface Judgement {
	/** Why it is a failed attempt. */
	error?: string;
	/** The dead endpoints that it lacks. */
	partial?: string[];
	atFault?: string;
	remedy?: Remedy;
}

/** A page of a few words can lose most of them in an ordinary edit. */
const MIN_LOST_CHARACTERS = 50;

export function examine(job: Job, sighting: Sighting): Findings {
	const { html, document, state } = sighting;
	const findings = { sighting, failures: findFailures(sighting) };
	if (html === undefined) return findings;
	const reading = readPage(html, job.render?.keepScripts);
	const undrawn = new Set(readPage(document!.body.toString()).words);
	const length = reading.words.reduce((sum, word) => sum + (undrawn.has(word) ? 0 : word.length), 0);
	// The place of an error changes with each build, and so do the short names in it.
	const errors = digestOf(...state!.errors.map((error) => error.replace(/, at .*|\b\w{1,2}\b/g, '')));
	return { ...findings, reading, drawing: { length, errors } };
}

/** `hasOwnText` is asked only of a page that lacks dead endpoints. */
export async function judge(
	job: Job,
	{ sighting, failures, drawing }: Findings,
	hasOwnText: () => Promise<boolean>,
): Promise<Judgement> {
	const { rendering, document, parts, state } = sighting;
	// What the origin itself says of a page stands, whatever its scripts then do.
	if (!document || (document.statusCode >= 300 && rendering.outcome !== 'error')) return {};
	const isVerdict = rendering.outcome === 'redirected' || rendering.outcome === 'non-indexable';
	const missing = failures.filter(({ request }) => parts.isNeeded(request) && !(isVerdict && isNotFound(request)));
	const alive = missing.find(({ request }) => !job.history?.dead.includes(request.endpoint));
	const blamed = alive ?? missing.at(0);
	const fail = (words: string): Judgement => ({ error: words, atFault: blamed?.request.endpoint });
	const cause = blamed && `${describe(blamed.request)} ${blamed.cause}`;

	if (alive) {
		const remedy = state?.isBlank ? undefined : remedyFor(alive);
		const advice = remedy ? `; if it is whole without that, give its rule optional: ['${remedy.pattern}']` : '';
		return { ...fail(`the page did not finish: ${cause}${advice}`), remedy };
	}
	if (rendering.outcome === 'error') return fail(String(rendering.error));
	const [error] = isVerdict ? [] : (state?.errors ?? []);
	if (state?.isBlank && !isVerdict && (cause ?? error)) {
		return fail(cause ? `the page is blank: ${cause}` : `the page is blank after an error: ${error}`);
	}
	if (!cause)
		return error && hasLostDrawing(job.history?.drawing, drawing)
			? fail(`the page has lost what its scripts drew, after an error: ${error}`)
			: {};

	// A page that says "not found" because its API is dead must not pass for one that is gone.
	const isExplained = isVerdict && sighting.requests.some(isNotFound);
	if (!isExplained && hasLostText(job.history?.textLength, textLengthOf(sighting.html))) {
		return fail(`the page has lost most of its text: ${cause}`);
	}
	if (isVerdict) return {};
	if (!(await hasOwnText())) return fail(`the page has no text of its own: ${cause}`);
	const partial = [...new Set(missing.map(({ request }) => request.endpoint))];
	return { partial, atFault: partial[0], remedy: remedyFor(missing[0]) };
}

/** The pattern that matches an endpoint's requests, with any query. */
export function patternOf(endpoint: string): string {
	const [address, operation] = endpoint.slice(endpoint.indexOf(' ') + 1).split('#');
	return `${address.replace(/\*?$/, '*').replace(/^ws/, '*')}${operation ? `#${operation}` : ''}`;
}

/** No rule mends a redirect that may not be followed. A pattern for any script of a folder would excuse the application too. */
function remedyFor({ request: { error, endpoint } }: Failure): Remedy | undefined {
	const isOfUse = !error?.includes('ACCESS_DENIED') && !/\/\*\.m?js$/.test(endpoint);
	return isOfUse ? { field: 'optional', pattern: patternOf(endpoint) } : undefined;
}

function isNotFound(request: Failure['request']): boolean {
	return request.type !== 'Script' && request.type !== 'Stylesheet' && [404, 410].includes(statusOf(request) ?? 0);
}

/** An error that the last whole render had too has taken nothing away. */
function hasLostDrawing(before: Drawing | undefined, now: Drawing | undefined): boolean {
	return before !== undefined && now !== undefined && before.errors !== now.errors && now.length < before.length / 2;
}

function hasLostText(before = 0, now: number): boolean {
	return before - now >= MIN_LOST_CHARACTERS && now < before / 2;
}

function textLengthOf(html = ''): number {
	return summarize(200, undefined, Buffer.from(html)).textLength;
}
