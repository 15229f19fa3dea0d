import { isAscii, isUtf8 } from 'node:buffer';
import { TextDecoder } from 'node:util';
import { quote } from '../protocol/errors.ts';
import { UnreadableFile } from './finding.ts';
import { keepTogether } from './streams.ts';

const XML_ENCODING = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/i;
const MIN_BLOCK_BYTES = 1024;
const MAX_BLOCK_BYTES = 1024 * 1024;

export interface DecodeHints {
	/** From `--encoding`. It overrides the file's own declaration. */
	encoding?: string;
	/** From the `content-type` header. The file's own declaration overrides it. */
	charset?: string;
	onWarning(reason: string): void;
}

/** Labels are often wrong, and other encodings are almost never valid UTF-8. So the first bytes past ASCII decide. */
export async function* decode(bytes: AsyncIterable<Buffer>, hints: DecodeHints): AsyncIterable<string> {
	let start: string | undefined;
	let decoder: TextDecoder | undefined;
	for await (const block of blocksOf(bytes)) {
		start ??= block.toString('latin1', 0, MIN_BLOCK_BYTES);
		if (!isAscii(block) || block.includes(0)) decoder ??= decoderFor(encodingOf(start, block, hints));
		yield decoder?.decode(block, { stream: true }) ?? block.toString('latin1');
	}
	yield decoder?.decode() ?? '';
}

function encodingOf(start: string, block: Buffer, { encoding, charset, onWarning }: DecodeHints): string {
	if (/^(\xff\xfe|[^\0]\0[^\0]\0)/.test(start)) return 'utf-16le';
	if (/^(\xfe\xff|\0[^\0]\0[^\0])/.test(start)) return 'utf-16be';
	if (isUtf8(block)) return 'utf-8';
	const label = [encoding, XML_ENCODING.exec(start)?.[1], charset].find(
		(name) => name && !/^utf|^ucs|ascii/i.test(name),
	);
	if (label === undefined) onWarning('is not UTF-8, and was read as windows-1252');
	return label ?? 'windows-1252';
}

/** A block ends in an ASCII byte, so that no character of UTF-8 is cut in two. */
async function* blocksOf(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
	let rest = Buffer.alloc(0);
	for await (const chunk of bytes) {
		rest = Buffer.concat([rest, chunk]);
		const end = rest.findLastIndex((byte) => byte < 0x80) + 1 || (rest.length > MAX_BLOCK_BYTES ? rest.length : 0);
		if (end < MIN_BLOCK_BYTES) continue;
		yield rest.subarray(0, end);
		rest = rest.subarray(end);
	}
	yield rest;
}

export async function* withLineFeeds(text: AsyncIterable<string>): AsyncIterable<string> {
	for await (const chunk of keepTogether(text, /\r+$/, 2)) yield chunk.replace(/\r{1,2}\n|\r/g, '\n');
}

export function decoderFor(encoding: string): TextDecoder {
	try {
		return new TextDecoder(encoding.replace(/^latin-/i, 'latin'));
	} catch {
		throw new UnreadableFile(`the encoding ${quote(encoding)} is unknown`);
	}
}
