/** Harper's blobs. Only Harper knows for sure which file holds which, so only Harper deletes one. */
import { readdir, rmdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { HOUR_MS } from '../../protocol/limits.ts';
import { harper } from './host.ts';

/** A smaller blob is kept inside its record. */
export const SMALLEST_FILE_BYTES = 8192;
const FIRST_VERSION_TO_SHARE = '5.1.14';

export function createBlob(bytes: Uint8Array): Blob {
	// By default Harper commits the record first, and a crash would leave it pointing at half a file.
	const blob = harper.createBlob(bytes, { saveBeforeCommit: true, flush: true, compress: false });
	// Harper replicates a blob's enumerable fields, and this one can stall a peer that is catching up (HarperFast/harper#1640).
	return Object.defineProperty(blob, 'saveBeforeCommit', { enumerable: false });
}

let version: string | undefined;

/** Whether two versions of a record may hold one blob. An earlier Harper can unlink it along with the first of them. */
export async function canShareBlobs(): Promise<boolean> {
	if (version === undefined) {
		const info = await harper.server.operation({ operation: 'registration_info' }, {}, false);
		version = (info as { version: string }).version;
	}
	return version.localeCompare(FIRST_VERSION_TO_SHARE, 'en', { numeric: true }) >= 0;
}

export function rootsOf(database: string): string[] {
	const { rootPath = '', storage } = harper.server.config ?? {};
	return (storage?.blobPaths ?? [join(rootPath, 'blobs')]).map((path) => join(path, database));
}

/** Harper starts a folder for every 4,096 blobs and never removes one, though an emptied folder keeps its size. */
export async function removeEmptyBlobFolders(database: string): Promise<void> {
	const entriesOf = async (folder: string): Promise<string[]> =>
		(await readdir(folder).catch(() => [])).map((name) => join(folder, name));
	for (const root of rootsOf(database)) {
		for (const parent of await entriesOf(root)) {
			for (const folder of await entriesOf(parent)) {
				// `rmdir` refuses a folder that holds a file.
				if ((await stat(folder)).mtimeMs < Date.now() - HOUR_MS) await rmdir(folder).catch(() => undefined);
			}
		}
	}
}
