import { readFileSync, unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'yaml';
import { messageOf } from './core/errors.ts';
import { OPTION_NAMES, parseOptions, type Options } from './core/options.ts';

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
const POLL_MS = 250;

/** A block of a YAML file. */
export interface OptionsSource {
	path: string;
	block: string;
}

/** Throws if the file cannot be read, or an option sits outside the block. */
export function readOptionsBlock(path: string, block = 'renderSweep'): object {
	const config = parse(readFileSync(path, 'utf8')) as Record<string, unknown> | null;
	if (config === null) throw new Error(`${path} is empty`);
	const stray = OPTION_NAMES.find((name) => name in config);
	if (stray) throw new Error(`${stray} belongs inside the ${block} block of ${path}`);
	return asBlock(config[block], block);
}

export function asBlock(value: unknown, name: string): object {
	if (value === undefined || value === null) return {};
	if (typeof value === 'object' && !Array.isArray(value)) return value;
	throw new Error(`${name} must be a mapping of option names to values`);
}

/** The options in force: each source overrides the one before. A bad edit leaves them as they were. */
export class Settings {
	#options: Options;
	/** Why the last edit is not in force, wholly or in part. */
	problem: string | null = null;
	readonly #sources: readonly OptionsSource[];
	readonly #onReload: () => void;
	readonly #onFileChange = (): void => this.#reload();

	/** Throws if the options are bad. */
	constructor(sources: readonly OptionsSource[], onReload: () => void) {
		this.#sources = sources;
		this.#onReload = onReload;
		this.#options = this.#read();
		// Harper's own watcher can miss the second of two quick edits, and a component of its own has none.
		for (const { path } of sources) watchFile(path, { interval: POLL_MS, persistent: false }, this.#onFileChange);
	}

	get options(): Options {
		return this.#options;
	}

	#reload(): void {
		const { readyCapacity } = this.#options;
		const before = [this.#options, this.problem];
		try {
			const edited = this.#read();
			this.#options = { ...edited, readyCapacity };
			this.problem = edited.readyCapacity === readyCapacity ? null : 'readyCapacity changes only at a restart';
		} catch (error) {
			this.problem = messageOf(error);
		}
		if (!isDeepStrictEqual(before, [this.#options, this.problem])) this.#onReload();
	}

	close(): void {
		for (const { path } of this.#sources) unwatchFile(path, this.#onFileChange);
	}

	#read(): Options {
		const merged = this.#sources
			.flatMap(({ path, block }) => Object.entries(readOptionsBlock(path, block)))
			.filter(([name]) => !HARPER_KEYS.has(name));
		return parseOptions(Object.fromEntries(merged));
	}
}
