/**
 * The DevTools protocol's own binary form, which Chromium would otherwise turn to and from JSON. No CBOR library speaks it:
 * each map and array has no length and lies in an envelope, and a plain byte string is UTF-16 text.
 */

const [UNSIGNED, NEGATIVE, BYTES, TEXT, ARRAY, MAP, TAG] = [0, 1, 2, 3, 4, 5, 6];
const [FALSE, TRUE, NULL, DOUBLE, STOP] = [0xf4, 0xf5, 0xf6, 0xfb, 0xff];
/** The low bits of an item's first byte are its number, or say in how many bytes that follows. */
const [IN_ONE_BYTE, IN_FOUR_BYTES, NO_LENGTH] = [24, 26, 31];
const [BINARY_TAG, ENVELOPE_TAG] = [22, 24];
/** The tag, and the head of a byte string with a length of four bytes. */
const ENVELOPE_HEAD_BYTES = 7;

/** The protocol's types call a binary field a string, as it is in JSON. */
export function asBinary(bytes: Buffer): string {
	return bytes as unknown as string;
}

/** Of the message that these bytes begin with. While they are too few to tell, the least that it can be. */
export function lengthOfMessage(bytes: Buffer): number {
	return ENVELOPE_HEAD_BYTES + (bytes.length < ENVELOPE_HEAD_BYTES ? 0 : bytes.readUInt32BE(ENVELOPE_HEAD_BYTES - 4));
}

/** The parts of a message, of which each binary field is one, uncopied. As in JSON, a field that is undefined is left out. */
export function encode(message: object): Buffer[] {
	const binaries: { at: number; bytes: Buffer }[] = [];
	let binaryBytes = 0;
	let [output, at] = [Buffer.allocUnsafe(2048), 0];

	function makeRoom(length: number): void {
		// What is spare covers the few bytes that are written without asking.
		if (at + length + 32 > output.length) output = Buffer.concat([output.subarray(0, at)], 2 * at + length + 2048);
	}

	function writeHead(type: number, number: number): void {
		if (number < IN_ONE_BYTE) output[at++] = (type << 5) | number;
		else at = output.writeUInt32BE(number, output.writeUInt8((type << 5) | IN_FOUR_BYTES, at));
	}

	function writeEnvelope(value: object): void {
		const isArray = Array.isArray(value);
		output.set([(TAG << 5) | IN_ONE_BYTE, ENVELOPE_TAG, (BYTES << 5) | IN_FOUR_BYTES], at);
		const [start, binaryBefore] = [(at += ENVELOPE_HEAD_BYTES), binaryBytes];
		output[at++] = ((isArray ? ARRAY : MAP) << 5) | NO_LENGTH;
		for (const [name, item] of Object.entries(value)) {
			if (item === undefined) continue;
			if (!isArray) write(name);
			write(item);
		}
		makeRoom(1);
		output[at++] = STOP;
		output.writeUInt32BE(at - start + binaryBytes - binaryBefore, start - 4);
	}

	function write(value: unknown): void {
		const isString = typeof value === 'string';
		const length = isString ? Buffer.byteLength(value) : 0;
		makeRoom(length);
		if (isString) {
			writeHead(TEXT, length);
			at += output.write(value, at);
		} else if (Buffer.isBuffer(value)) {
			writeHead(TAG, BINARY_TAG);
			writeHead(BYTES, value.length);
			binaries.push({ at, bytes: value });
			binaryBytes += value.length;
		} else if (typeof value === 'number') {
			if (value === (value | 0)) writeHead(value < 0 ? NEGATIVE : UNSIGNED, value < 0 ? -1 - value : value);
			else at = output.writeDoubleBE(value, output.writeUInt8(DOUBLE, at));
		} else if (typeof value === 'boolean') output[at++] = value ? TRUE : FALSE;
		else if (value === null) output[at++] = NULL;
		else writeEnvelope(value as object);
	}

	write(message);
	const parts = binaries.flatMap((binary, index) => [
		output.subarray(binaries[index - 1]?.at, binary.at),
		binary.bytes,
	]);
	return [...parts, output.subarray(binaries.at(-1)?.at, at)];
}

/** A binary field comes as base64, as it would in JSON. */
export function decode(input: Buffer): unknown {
	let at = 0;

	function readNumber(first: number): number {
		const low = first & 31;
		if (low < IN_ONE_BYTE) return low;
		const length = 1 << (low - IN_ONE_BYTE);
		return length === 8
			? Number(input.readBigUInt64BE((at += 8) - 8))
			: input.readUIntBE((at += length) - length, length);
	}

	function readString(first: number, encoding: BufferEncoding): string {
		const length = readNumber(first);
		return input.toString(encoding, at, (at += length));
	}

	function hasMore(): boolean {
		return input[at] !== STOP || (at++, false);
	}

	function read(): unknown {
		const first = input.readUInt8(at++);
		switch (first >> 5) {
			case UNSIGNED:
				return readNumber(first);
			case NEGATIVE:
				return -1 - readNumber(first);
			case BYTES:
				return readString(first, 'utf16le');
			case TEXT:
				return readString(first, 'utf8');
			case ARRAY: {
				const items: unknown[] = [];
				while (hasMore()) items.push(read());
				return items;
			}
			case MAP: {
				const fields: Record<string, unknown> = {};
				while (hasMore()) fields[read() as string] = read();
				return fields;
			}
			case TAG:
				if (readNumber(first) === BINARY_TAG) return readString(input[at++], 'base64');
				readNumber(input[at++]);
				return read();
			default:
				if (first === DOUBLE) return input.readDoubleBE((at += 8) - 8);
				return first === NULL ? null : first === TRUE;
		}
	}

	return read();
}
