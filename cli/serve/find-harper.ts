import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';

export interface HarperProgram {
	command: string;
	args: string[];
}

/** `$HARPER_BIN`, else an installed `harper`, else an installed `harperdb`. */
export function findHarper(): HarperProgram {
	const named = process.env.HARPER_BIN;
	if (named) {
		const isPath = named.includes('/') || named.endsWith('.js');
		if (isPath && !existsSync(named)) throw new Error(`HARPER_BIN names ${named}, which does not exist`);
		return programAt(isPath ? resolve(named) : named);
	}
	for (const name of ['harper', 'harperdb']) {
		const manifest = findManifest(name, join(process.cwd(), 'package.json')) ?? findManifest(name, import.meta.url);
		if (manifest === undefined) continue;
		const { bin } = JSON.parse(readFileSync(manifest, 'utf8')) as { bin: Record<string, string> };
		return programAt(resolve(dirname(manifest), bin[name]));
	}
	throw new Error('No Harper found. Run `npm install harper` (or `harperdb`, for evaluation), or set HARPER_BIN.');
}

/** Looks where Node would, because Harper's packages do not export their package.json. */
export function findManifest(name: string, from: string): string | undefined {
	const folders = createRequire(from).resolve.paths(name) ?? [];
	return folders.map((folder) => join(folder, name, 'package.json')).find((path) => existsSync(path));
}

function programAt(path: string): HarperProgram {
	return path.endsWith('.js') ? { command: process.execPath, args: [path] } : { command: path, args: [] };
}
