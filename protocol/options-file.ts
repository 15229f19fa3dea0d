/** Reads options from YAML files, for the plugin and for `render-sweep serve`. */
import { ZodError } from 'zod';
import { messageOf } from './errors.ts';
import { OPTION_NAMES, parseOptions, type Options } from './options.ts';
import { describeSlip, parseYaml, retype } from './pasted-yaml.ts';
import { readTextFile } from './text-file.ts';

/** Keys that Harper itself reads from a component's block. */
const HARPER_KEYS: ReadonlySet<string> = new Set([
	'package',
	'files',
	'timeout',
	'urlPath',
	'path',
	'root',
	'host',
	'port',
	'securePort',
	'network',
	'install',
	'loadComponent',
	'before',
	'after',
]);

/** The manual shows options inside these blocks, and they are pasted so into a file of options alone. */
const BLOCKS = ['renderSweep', 'harper-render-sweep'];

/** A block of a YAML file or, without `block`, a whole file of options. */
export interface OptionsSource {
	path: string;
	block?: string;
}

/** Throws if the file cannot be read, or an option sits outside the block. */
export function readOptionsBlock(path: string, block = 'renderSweep'): object {
	return parseSource({ path, block }, readTextFile(path)) ?? {};
}

/** Throws an error that names what is wrong with the files, or with their options. */
export function readOptions(sources: readonly OptionsSource[]): Options {
	return mergeOptions(sources, readTexts(sources));
}

export function readTexts(sources: readonly OptionsSource[]): string[] {
	return sources.map(({ path }) => readTextFile(path));
}

export function mergeOptions(sources: readonly OptionsSource[], texts: readonly string[]): Options {
	try {
		return parseTyped(Object.assign({}, ...sources.map((source, index) => parseSource(source, texts[index]))));
	} catch (error) {
		const slip = describeSlip(texts.at(-1) ?? '');
		throw slip === undefined ? error : new Error(`${messageOf(error)} (see ${slip})`, { cause: error });
	}
}

function parseTyped(given: object): Options {
	try {
		return parseOptions(given);
	} catch (error) {
		const { cause } = error as Error;
		if (cause instanceof ZodError) retype(given, cause.issues);
		return parseOptions(given);
	}
}

/** Undefined if the file is blank, or lacks the block. */
function parseSource({ path, block: named }: OptionsSource, text: string): object | undefined {
	if (text.trim() === '') return undefined;
	const config = asMapping(parseYaml(text, path), path);
	const block = named ?? BLOCKS.find((name) => name in config);
	if (block === undefined) return config;
	const stray = OPTION_NAMES.find((name) => name in config);
	if (stray) throw new Error(`${stray} belongs inside the ${block} block of ${path}`);
	if (!(block in config)) return undefined;
	return Object.fromEntries(Object.entries(asMapping(config[block], block)).filter(([name]) => !HARPER_KEYS.has(name)));
}

function asMapping(value: unknown, name: string): Record<string, unknown> {
	if (value === undefined || value === null) return {};
	if (typeof value === 'object' && !Array.isArray(value)) return value as Record<string, unknown>;
	throw new Error(`${name} must be a mapping of option names to values`);
}

/** An edit that leaves nothing is more likely a failed write than a wish to drop every limit. */
export function checkNotEmptied(source: OptionsSource, text: string): void {
	if (parseSource(source, text) !== undefined) return;
	const { path, block } = source;
	throw new Error(block ? `${path} has no ${block} block` : `${path} is empty; write {} in it for the defaults`);
}
