import { readFileSync } from 'node:fs';
import { TextDecoder } from 'node:util';

/** A small file that a person wrote, with every line ending in a line feed. Windows marks its UTF-16 with these bytes. */
export function readTextFile(path: string): string {
	const bytes = readFileSync(path);
	const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
	return new TextDecoder(encoding).decode(bytes).replace(/\r+\n?/g, '\n');
}
