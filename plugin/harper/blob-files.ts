/**
 * Reads a blob's file itself, where it can tell which that is. Harper's way takes four trips to the thread pool, and has
 * to read a whole file to say that it is there. A file that is not just as expected is left to Harper, and none is changed.
 */
import { closeSync, open, openSync, read, readSync, stat, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { rootsOf } from './blobs.ts';

/** It holds the size, and zeros for a plain and finished file. */
const HEADER_BYTES = 8;
/** In MessagePack: the number of the volume, the file's id as a short string, and perhaps a null field after the blob. */
// oxlint-disable-next-line no-control-regex
const REFERENCE = /([\u0000-\u007f])([\u00a1-\u00a9])([\da-f]{1,9})\u00c0?$/;
export const REFERENCE_BYTES = 12;

const MAX_BYTES_IN_PLACE = 256 * 1024;
/** A call that takes longer has waited for the disk, and so many of the next go to the thread pool. */
const [SLOW_MS, POOLED_AFTER_SLOW] = [0.3, 50];

const [openPooled, readPooled, statPooled] = [promisify(open), promisify(read), promisify(stat)] as const;
let pooledLeft = 0;

/** A trip to the thread pool costs several times as much as a file that the system has in memory. */
async function inPlaceOrPooled<Result>(inPlace: () => Result, pooled: () => Promise<Result>): Promise<Result> {
	if (pooledLeft > 0) {
		pooledLeft--;
		return pooled();
	}
	const startedAt = performance.now();
	const result = inPlace();
	if (performance.now() - startedAt > SLOW_MS) pooledLeft = POOLED_AFTER_SLOW;
	return result;
}

/** `tail` is the end of a record whose last value that is not null is the blob. */
export function pathOfBlob(database: string, tail: string | undefined): string | undefined {
	const [, volume, length, id] = REFERENCE.exec(tail ?? '') ?? [];
	if (id === undefined || id.length !== (length.charCodeAt(0) & 0x1f)) return undefined;
	const root = rootsOf(database)[volume.charCodeAt(0)];
	return root && `${root}/${id.slice(-9, -6) || '0'}/${id.slice(-6, -3) || '0'}/${id.slice(-3)}`;
}

export async function readBlob(blob: Blob, path: string | undefined): Promise<Buffer> {
	const content = path && (await readFileOf(path, blob.size).catch(() => undefined));
	if (content) return content;
	const bytes = await blob.bytes();
	return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export async function isBlobReadable(blob: Blob, path: string | undefined): Promise<boolean> {
	const stats =
		path &&
		(await inPlaceOrPooled(
			() => statSync(path),
			() => statPooled(path),
		).catch(() => undefined));
	return (stats && stats.size === HEADER_BYTES + blob.size) || blob.bytes().then(Boolean, () => false);
}

async function readFileOf(path: string, size: number): Promise<Buffer | undefined> {
	const bytes = Buffer.allocUnsafeSlow(HEADER_BYTES + size);
	const inPlace = (): number => {
		const file = openSync(path, 'r');
		try {
			return readSync(file, bytes);
		} finally {
			closeSync(file);
		}
	};
	const pooled = async (): Promise<number> => {
		const file = await openPooled(path, 'r');
		return (await readPooled(file, bytes, 0, bytes.length, 0).finally(() => closeSync(file))).bytesRead;
	};
	const count = await (size > MAX_BYTES_IN_PLACE ? pooled() : inPlaceOrPooled(inPlace, pooled));
	const isWhole = count === bytes.length && bytes.readUInt16BE(0) === 0 && bytes.readUIntBE(2, 6) === size;
	return isWhole ? bytes.subarray(HEADER_BYTES) : undefined;
}
