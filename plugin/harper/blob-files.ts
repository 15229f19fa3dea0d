/**
 * Reads a blob's file itself, where it can tell which that is. Harper's way takes four trips to the thread pool, and has
 * to read a whole file to say that it is there. A file that is not just as expected is left to Harper, and none is changed.
 */
import { closeSync, open, read, stat } from 'node:fs';
import { rootsOf } from './blobs.ts';

/** It holds the size, and zeros for a plain and finished file. */
const HEADER_BYTES = 8;
/** In MessagePack: the number of the volume, the file's id as a short string, and perhaps a null field after the blob. */
// oxlint-disable-next-line no-control-regex
const REFERENCE = /([\u0000-\u007f])([\u00a1-\u00a9])([\da-f]{1,9})\u00c0?$/;
export const REFERENCE_BYTES = 12;

/** `tail` is the end of a record whose last value that is not null is the blob. */
export function pathOfBlob(database: string, tail: string | undefined): string | undefined {
	const [, volume, length, id] = REFERENCE.exec(tail ?? '') ?? [];
	if (id === undefined || id.length !== (length.charCodeAt(0) & 0x1f)) return undefined;
	const root = rootsOf(database)[volume.charCodeAt(0)];
	return root && `${root}/${id.slice(-9, -6) || '0'}/${id.slice(-6, -3) || '0'}/${id.slice(-3)}`;
}

export async function readBlob(blob: Blob, path: string | undefined): Promise<Buffer> {
	const content = path === undefined ? undefined : await readFileOf(path, blob.size);
	if (content) return content;
	const bytes = await blob.bytes();
	return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export async function isBlobReadable(blob: Blob, path: string | undefined): Promise<boolean> {
	const size = path && (await new Promise((resolve) => stat(path, (_error, stats) => resolve(stats?.size))));
	return size === HEADER_BYTES + blob.size || blob.bytes().then(Boolean, () => false);
}

function readFileOf(path: string, size: number): Promise<Buffer | undefined> {
	return new Promise((resolve) => {
		open(path, 'r', (notOpened, file) => {
			if (notOpened) return resolve(undefined);
			const bytes = Buffer.allocUnsafeSlow(HEADER_BYTES + size);
			read(file, bytes, 0, bytes.length, 0, (_error, count) => {
				closeSync(file);
				const isWhole = count === bytes.length && bytes.readUInt16BE(0) === 0 && bytes.readUIntBE(2, 6) === size;
				resolve(isWhole ? bytes.subarray(HEADER_BYTES) : undefined);
			});
		});
	});
}
