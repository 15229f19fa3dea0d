import { unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../protocol/errors.ts';
import type { Options } from '../../protocol/options.ts';
import { checkNotEmptied, mergeOptions, readTexts, type OptionsSource } from '../../protocol/options-file.ts';

const POLL_MS = 100;
/** A file that is rewritten in place is empty or cut short for a moment, so an edit counts once it has stood this long. */
const SETTLE_MS = 300;

/** `render-sweep serve` names the file that it was given, so that the plugin follows it with nothing in between. */
export function sourceFromEnvironment(): OptionsSource | undefined {
	const { RENDER_SWEEP_OPTIONS_FILE: path, RENDER_SWEEP_OPTIONS_BLOCK: block } = process.env;
	return path ? { path, block: block || undefined } : undefined;
}

/** The options in force: each source overrides the one before. A bad edit leaves them as they were. */
export class Settings {
	options: Options;
	/** Why the last edit is not in force, wholly or in part. */
	problem: string | null = null;
	/** What each file held when the options in force were read. */
	#texts: string[];
	#settling: NodeJS.Timeout | undefined;
	readonly #sources: readonly OptionsSource[];
	readonly #onReload: () => void;
	readonly #onFileChange = (): void => this.#reloadOnceSettled();

	/** Throws if the options are bad. */
	constructor(sources: readonly OptionsSource[], onReload: () => void) {
		this.#sources = sources;
		this.#onReload = onReload;
		this.#texts = readTexts(sources);
		this.options = mergeOptions(sources, this.#texts);
		// Harper's own watcher can miss the second of two quick edits, and a component of its own has none.
		for (const { path } of sources) watchFile(path, { interval: POLL_MS, persistent: false }, this.#onFileChange);
		// The watcher starts a moment after the read, and would miss an edit in between.
		this.#reloadOnceSettled();
	}

	#reloadOnceSettled(): void {
		const seen = this.#tryToRead();
		clearTimeout(this.#settling);
		this.#settling = setTimeout(() => {
			if (isDeepStrictEqual(this.#tryToRead(), seen)) this.#reload(seen);
			else this.#reloadOnceSettled();
		}, SETTLE_MS).unref();
	}

	#tryToRead(): string[] | Error {
		try {
			return readTexts(this.#sources);
		} catch (error) {
			return error as Error;
		}
	}

	#reload(texts: string[] | Error): void {
		const { readyCapacity } = this.options;
		const before = [this.options, this.problem];
		try {
			if (!Array.isArray(texts)) throw texts;
			for (const [index, text] of texts.entries()) {
				if (text !== this.#texts[index]) checkNotEmptied(this.#sources[index], text);
			}
			const edited = mergeOptions(this.#sources, texts);
			this.#texts = texts;
			this.options = { ...edited, readyCapacity };
			this.problem = edited.readyCapacity === readyCapacity ? null : 'readyCapacity changes only at a restart';
		} catch (error) {
			this.problem = messageOf(error);
		}
		if (!isDeepStrictEqual(before, [this.options, this.problem])) this.#onReload();
	}

	close(): void {
		clearTimeout(this.#settling);
		for (const { path } of this.#sources) unwatchFile(path, this.#onFileChange);
	}
}
