import type { ParsedRow } from '../protocol/schedule.ts';

/** A row as the `schedule` route takes it. `state` comes from an export, and is for the server to check. */
export interface ListedRow extends Omit<ParsedRow, 'state'> {
	state?: unknown;
}

/** What a file says at one of its lines. */
export type Finding = { line?: number } & (
	| { kind: 'page'; row: ListedRow }
	| { kind: 'child'; url: string }
	/** `url` is the page that the entry still lists. `isGarbled` means that it may list one, and we cannot tell which. */
	| { kind: 'rejection'; reason: string; url?: string; isGarbled?: boolean }
	/** An entry that is no page, by its own account. `url` is set if it may be one another time. */
	| { kind: 'skip'; reason: string; url?: string }
	| { kind: 'warning'; reason: string }
);

/** What the operator says of a source, where its files cannot. */
export interface ReadSettings {
	/** Of files that are not Unicode. */
	encoding?: string;
	/** The name of the column that holds the pages. */
	column?: string;
	/** Goes before each path. It does not end in a slash. */
	baseUrl?: string;
}

/** Reads one format from text whose lines all end in a line feed. */
export type Format = (text: AsyncIterable<string>) => AsyncIterable<Finding[]>;

/** The rest of a file cannot be read. */
export class UnreadableFile extends Error {
	readonly line: number | undefined;

	constructor(reason: string, line?: number) {
		super(reason);
		this.line = line;
	}
}
