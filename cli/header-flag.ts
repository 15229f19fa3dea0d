import { Option } from 'commander';
import { messageOf } from '../protocol/errors.ts';
import { parseHostHeader, type HostHeader } from '../protocol/host-headers.ts';
import { readTextFile } from '../protocol/text-file.ts';
import { repeatable } from './arguments.ts';

const VARIABLE = 'RENDER_SWEEP_HEADERS';

export interface HeaderFlags {
	header?: string[];
	headerFile?: string;
}

export function headerOption(): Option {
	const description = "a header that is no secret, for one host, as 'HOST=Name: value'; may be repeated";
	return new Option('--header <header>', description).argParser(repeatable);
}

export function headerFileOption(): Option {
	return new Option('--header-file <file>', `secret headers, one a line; ${VARIABLE} may hold such lines too`);
}

/** Not the options' own parser, because Commander would print the secret along with the error. */
export function readHeaders({ header = [], headerFile }: HeaderFlags): HostHeader[] {
	const fromEnvironment = process.env[VARIABLE] ?? '';
	// The browser would inherit it.
	delete process.env[VARIABLE];
	return [
		...parseLines(fromEnvironment, VARIABLE),
		...(headerFile === undefined ? [] : parseLines(readTextFile(headerFile), headerFile)),
		...header.map((text, index) => parseAt(`--header ${index + 1}`, text)),
	];
}

/** A line may keep the quotes that it had on a command line. */
function parseLines(text: string, source: string): HostHeader[] {
	return text.split('\n').flatMap((raw, index) => {
		const line = raw.trim().replace(/^(['"])(.*)\1$/, '$2');
		return line === '' || line[0] === '#' ? [] : [parseAt(`${source}, line ${index + 1}`, line)];
	});
}

function parseAt(place: string, text: string): HostHeader {
	try {
		return parseHostHeader(text);
	} catch (error) {
		throw new Error(`${place}: ${messageOf(error)}`, { cause: error });
	}
}
