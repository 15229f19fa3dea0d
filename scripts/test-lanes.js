// A lane is one process that runs several test files in turn, so that they share one Harper.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export const LANES = '.local/test/lanes-';
const FILES_PER_LANE = 8;
/** A file that needs a Harper of its own, or that would change the environment of the others. */
const LONER = /useHarper\(\{ (stage|threads)|isShared: false|process\.env\.\w+ = /;
const PRELUDE = `import { describe } from 'node:test';
import { keepSharedHarper } from '../../../test/support/harper.ts';
keepSharedHarper();
`;

/** @param {string} path */
export function sharesHarper(path) {
	const source = readFileSync(path, 'utf8');
	return source.includes('useHarper(') && !LONER.test(source);
}

/**
 * Deals the files out in order, and writes a module for each lane. They last as long as this process.
 *
 * @param {string[]} paths
 * @returns {string[]}
 */
export function writeLanes(paths) {
	mkdirSync('.local/test', { recursive: true });
	const folder = mkdtempSync(LANES);
	process.once('exit', () => rmSync(folder, { recursive: true }));
	const count = Math.ceil(paths.length / FILES_PER_LANE);
	return Array.from({ length: count }, (_, lane) => {
		// The suite around each file keeps the file's top-level hooks to itself.
		const suites = paths
			.filter((_path, index) => index % count === lane)
			.map((path) => `describe(${JSON.stringify(path)}, () => import(${JSON.stringify(pathToFileURL(path))}));\n`);
		const module = join(folder, `${lane + 1}.js`);
		writeFileSync(module, PRELUDE + suites.join(''));
		return module;
	});
}
