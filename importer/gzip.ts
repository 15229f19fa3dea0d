/** Node's `Gunzip` throws away the end of a file if anything but gzip follows it. This zlib stops where a member ends. */
import { Z_BUF_ERROR, Z_NO_FLUSH, Z_OK, Z_STREAM_END, zlibInflate, zlibInflateInit2, ZStream } from 'pako';
import { UnreadableFile } from './finding.ts';

export const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
/** The largest window, and 16 for gzip's header and checksum. */
const WINDOW_BITS = 15 + 16;
const CHUNK_BYTES = 64 * 1024;

/** Calls `onTrailingText` if more than blanks follows the last member, as the comment of a caching plugin does. */
export async function* gunzip(packed: AsyncIterable<Buffer>, onTrailingText: () => void): AsyncIterable<Buffer> {
	const zlib = new ZStream();
	zlibInflateInit2(zlib, WINDOW_BITS);
	let hasText = false;
	for await (const input of packed) {
		Object.assign(zlib, { input, next_in: 0, avail_in: input.length });
		let memberAt = 0;
		while (!zlib.msg && (zlib.avail_in > 0 || zlib.avail_out === 0)) {
			const output = Buffer.allocUnsafe(CHUNK_BYTES);
			Object.assign(zlib, { output, next_out: 0, avail_out: CHUNK_BYTES });
			const status = zlibInflate(zlib, Z_NO_FLUSH);
			yield output.subarray(0, zlib.next_out);
			if (status === Z_STREAM_END) {
				[memberAt, hasText] = [zlib.next_in, false];
				zlibInflateInit2(zlib, WINDOW_BITS);
			} else if (status !== Z_OK && status !== Z_BUF_ERROR && zlib.msg !== 'incorrect header check') {
				throw damaged(zlib.msg.replace('data check', 'checksum'));
			}
		}
		hasText ||= input.subarray(memberAt).some((byte) => byte > 0x20);
	}
	if (!zlib.msg && zlib.total_in >= GZIP_MAGIC.length) throw damaged('unexpected end of file');
	if (hasText) onTrailingText();
}

function damaged(cause: string): UnreadableFile {
	return new UnreadableFile(`is damaged or cut short, as gzip (${cause})`);
}
