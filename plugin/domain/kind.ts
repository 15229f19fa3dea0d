/** Pages of one kind share their code and have the same structure, so a deploy is likely to change all of them or none. */
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { isCode, type Input, type InputRecord } from '../../protocol/inputs.ts';
import type { Options } from '../../protocol/options.ts';
import { ruleForKey } from './rules.ts';

export interface PageKind {
	id: string;
	/** From `codeOf`. */
	code: string;
	/** Other pages have the same document, which makes it code. A document of the page's own is as good as data. */
	hasShell: boolean;
	/** When the page was last put into the index of its kind. */
	indexedAt: number;
}

/** A kind that is tried with new code. */
export interface Trial {
	/** The kind's id, a space, and the new code's. */
	id: string;
	code: string;
	seen?: Extract<TrialFact, { fact: 'seen' }>;
	passed?: Extract<TrialFact, { fact: 'passed' }>;
	/** It outweighs `passed`, whichever came first. */
	failed?: Extract<TrialFact, { fact: 'failed' }>;
	rendersSaved: number;
}

/** What a page takes on when it is passed. */
export interface NewCode {
	kind: string;
	structure: string;
	inputs: Input[];
}

/** Each is a row of its own, so that no thread or node can write over what another has found. */
export type TrialFact =
	/** Trials with one `deploy` were seen to replace the same file. */
	| { fact: 'seen'; at: number; key: string; deploy: string; newCode: NewCode }
	| ({ fact: 'passed'; at: number } & NewCode)
	| { fact: 'failed'; at: number; key: string }
	/** By one node. */
	| { fact: 'saved'; renders: number }
	/** Pages of the kind `from` can be passed to the kind under which this is stored. */
	| { fact: 'reached'; from: string };

/** A page that was drawn for a trial. It is `void` if its render was no evidence, as when its own data had changed. */
export interface Canary {
	key: string;
	drawnAt: number;
	state: 'pending' | 'same' | 'void';
	/** What it became, if it is the same. */
	kind?: string;
}

const ID_LENGTH = 16;

/** A page that keeps its scripts would go on naming the old ones. */
export function hasCanaries(options: Options, key: string): boolean {
	const rule = ruleForKey(options, key);
	return (rule?.canaries ?? options.canaries) && !rule?.keepScripts;
}

/** It stays the same while only noise changes. */
export function identityOf({ digest, noise }: Input): string {
	return noise?.rest ?? digest;
}

/** It stays the same while only the parameters change that defeat caches. */
export function requestOf({ url, method, headers, body, cacheBusters = {} }: Input): string {
	const names = Object.keys(cacheBusters);
	const parsed = url !== undefined && names.length > 0 ? URL.parse(url) : null;
	for (const name of names) parsed?.searchParams.delete(name);
	return JSON.stringify([parsed?.href ?? url, method, headers, body]);
}

export function isOwnDocument({ kind, url }: Input): boolean {
	return kind === 'document' && url === undefined;
}

/** What a deploy replaces. A document in a frame belongs to the page, as data does. */
export function isShared(input: Input, hasShell: boolean): boolean {
	return input.kind === 'document' ? hasShell && isOwnDocument(input) : isCode(input);
}

export function namesOfCode(inputs: readonly Input[], hasShell: boolean): string[] {
	return inputs.filter((input) => isShared(input, hasShell)).map((input) => requestOf(input) + identityOf(input));
}

export function codeOf({ inputs }: InputRecord, hasShell: boolean): string {
	return digestOf(JSON.stringify(namesOfCode(inputs, hasShell).toSorted())).slice(0, ID_LENGTH);
}

export function kindIdOf(key: string, { settings, structure }: InputRecord, code: string): string {
	const parts = [hostOfKey(key), splitCacheKey(key).deviceType, settings, structure, code];
	return digestOf(JSON.stringify(parts)).slice(0, ID_LENGTH);
}

/** If an answer has changed, the page may ask for other data because of that, and not because of its code. */
export function compareData(
	before: InputRecord,
	after: InputRecord,
	hasShell: boolean,
): 'same' | 'answers' | 'requests' {
	const [old, fresh] = [before, after].map(({ inputs }) => {
		const data = inputs.filter((input) => !isShared(input, hasShell));
		return new Map(data.map((input) => [requestOf(input), identityOf(input)]));
	});
	if ([...fresh].some(([request, identity]) => (old.get(request) ?? identity) !== identity)) return 'answers';
	return old.size === fresh.size && [...fresh.keys()].every((request) => old.has(request)) ? 'same' : 'requests';
}
