/** Decides which of two nodes' copies of a record both should have. */
import { hashText } from '../../protocol/hash.ts';
import { toJson } from '../../protocol/json.ts';

/** A record with the time of its last write. Its value is null once it has been deleted. */
export interface Copy {
	version: number;
	value?: object | null;
}

/** When a node's copies were last written or deleted, or 0 if it has never had one. */
export type Versions = [row: number, page: number, rowDigest: number];

/** A few of the smallest steps that a time in milliseconds can take. Each write of ours adds at least this to a version. */
export const VERSION_STEP_MS = 0.001;
/** A version that is moved by this much passes its equals, and no earlier or later write. */
export const HALF_STEP_MS = VERSION_STEP_MS / 2;

/** The digest ignores the order of fields and those that are unset. A deleted record has the lowest, 0. */
export function digestOf(value: Copy['value']): number {
	if (!value) return 0;
	const asSent = JSON.parse(toJson(value)) as object;
	const fields = Object.entries(asSent).filter(([, field]) => field !== null);
	return 1 + (hashText(JSON.stringify(fields.toSorted(([one], [other]) => (one < other ? -1 : 1)))) >>> 0);
}

/** The two sides of a partition can write a row under the same version. The higher digest then wins. */
export function isBehind([row, page, digest]: Versions, [ourRow, ourPage, ourDigest]: Versions): boolean {
	return row < ourRow || page < ourPage || (row === ourRow && digest < ourDigest);
}

/** The version to store a peer's copy under, or undefined if ours stays. Harper may ignore a write of the same version. */
export function versionToStore(theirs: Copy, ours: Copy): number | undefined {
	if (theirs.version > ours.version) return theirs.version;
	const winsTie = theirs.version === ours.version && digestOf(theirs.value) > digestOf(ours.value);
	return winsTie ? theirs.version + HALF_STEP_MS : undefined;
}
