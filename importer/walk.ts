import { messageOf, quote } from '../protocol/errors.ts';
import { download, withoutCredentials, type DownloadRules, type Validators } from './download.ts';
import { UnreadableFile, type Finding, type ReadSettings } from './finding.ts';
import { MAX_FILES_PER_SOURCE, MAX_INDEX_DEPTH } from './limits.ts';
import { readFile, type OpenFile } from './read-file.ts';

/** A URL, or something that only the caller can open. Nothing that a file lists is ever opened but over HTTP. */
export type Root = URL | { label: string; open(): Promise<OpenFile> };

/** What a conditional request needs, and what stands in for the file if it has not changed. */
export interface KnownFile extends Validators {
	children: string[];
}

export interface WalkSettings extends Omit<DownloadRules, 'root' | 'isFromPublic'>, ReadSettings {
	/** By URL, from an earlier walk. */
	known?: ReadonlyMap<string, KnownFile>;
	/** Once one file has changed, read the others too, so as to see all that the source lists. */
	isAllOrNothing?: boolean;
	/** `share` is how much of the files found so far has been read, from 0 to 1. */
	onProgress?(share: number): void;
}

export interface Step {
	file: string;
	/** Whether an index or a robots.txt led here. */
	isChild: boolean;
	findings: Finding[];
	/** Why the rest of this file is missing. */
	failure?: { reason: string; line?: number };
}

interface Place {
	depth: number;
	isFromPublic: boolean;
}

interface Visit extends Place {
	file: string;
	isConditional: boolean;
}

/** Reads a source and all the files that it leads to, one at a time and each once. */
export class Walk {
	/** The URLs that were read to their end, or have not changed. */
	readonly known = new Map<string, KnownFile>();
	readonly label: string;
	filesRead = 0;
	readonly #root: Root;
	readonly #settings: WalkSettings;
	readonly #visits: Visit[] = [];
	readonly #queued = new Set<string>();
	readonly #unchanged: Visit[] = [];

	constructor(root: Root, settings: WalkSettings) {
		this.#root = root;
		this.#settings = settings;
		this.label = root instanceof URL ? withoutCredentials(root) : root.label;
		this.#enqueue(this.label, { depth: 0, isFromPublic: false });
	}

	/** Whether a file was passed over because it has not changed. */
	get hasSkipped(): boolean {
		return this.#unchanged.length > 0;
	}

	async *steps(): AsyncIterable<Step> {
		for (const [index, visit] of this.#visits.entries()) {
			const step = { file: visit.file, isChild: visit.depth > 0 };
			try {
				for await (const findings of this.#read(visit, index)) yield { ...step, findings };
			} catch (error) {
				this.#settings.signal?.throwIfAborted();
				const line = error instanceof UnreadableFile ? error.line : undefined;
				yield { ...step, findings: [], failure: { reason: messageOf(error), line } };
			}
			if (this.#settings.isAllOrNothing && this.filesRead > 0) {
				for (const skipped of this.#unchanged.splice(0)) this.#visits.push({ ...skipped, isConditional: false });
			}
		}
	}

	async *#read(visit: Visit, index: number): AsyncIterable<Finding[]> {
		const { onProgress } = this.#settings;
		const root = this.#root;
		const before = visit.isConditional ? this.#settings.known?.get(visit.file) : undefined;
		const rules = { ...this.#settings, root: root instanceof URL ? root : undefined, isFromPublic: visit.isFromPublic };
		const file =
			root instanceof URL || visit.depth > 0
				? await download(visit.file, before, rules)
				: { ...(await root.open()), isPublic: false, validators: undefined };
		const below = { depth: visit.depth + 1, isFromPublic: file.isPublic };
		if (file.bytes === undefined) {
			this.#unchanged.push(visit);
			this.known.set(visit.file, before!);
			for (const child of before!.children) this.#enqueue(child, below);
			return;
		}
		const children = new Set<string>();
		const onRead = (rawBytes: number): void =>
			onProgress?.((index + rawBytes / (file.byteLength ?? Infinity)) / this.#visits.length);
		let hasEntries = false;
		let hasRejections = false;
		for await (const findings of readFile(file, this.#settings, onRead)) {
			for (const [place, finding] of findings.entries()) {
				if (finding.kind === 'child') findings[place] = this.#follow(finding, file.url, below, children);
				hasEntries ||= finding.kind === 'page' || finding.kind === 'child';
				hasRejections ||= finding.kind === 'rejection' || finding.kind === 'skip';
			}
			yield findings;
		}
		if (hasRejections && !hasEntries) throw new UnreadableFile('lists no page that could be scheduled');
		this.filesRead++;
		if (file.validators) this.known.set(visit.file, { ...file.validators, children: [...children] });
	}

	#follow(child: Finding & { kind: 'child' }, base: string | undefined, place: Place, children: Set<string>): Finding {
		const { url, line } = child;
		if (url === '' || url.length > 8000 || !URL.canParse(url, base)) {
			return { kind: 'rejection', line, reason: `${quote(url)} is not the URL of a sitemap`, isGarbled: true };
		}
		const file = withoutCredentials(new URL(url, base));
		this.#enqueue(file, place, line);
		children.add(file);
		return child;
	}

	#enqueue(file: string, { depth, isFromPublic }: Place, line?: number): void {
		if (this.#queued.has(file)) return;
		if (depth > MAX_INDEX_DEPTH)
			throw new UnreadableFile(`nests indexes deeper than the limit of ${MAX_INDEX_DEPTH}`, line);
		if (this.#queued.size === MAX_FILES_PER_SOURCE) {
			throw new UnreadableFile(`leads to more than the limit of ${MAX_FILES_PER_SOURCE} files`, line);
		}
		this.#queued.add(file);
		this.#visits.push({ file, depth, isFromPublic, isConditional: true });
	}
}
