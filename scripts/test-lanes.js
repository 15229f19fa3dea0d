// A lane is one process that runs several test files in turn, so that they share its loaded code, and one Harper if they use any.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export const LANES = '.local/test/lanes-';
const FILES_PER_LANE = 9;
/** A file that needs a Harper of its own, or that would change the environment of the others. */
const LONER = /useHarper\(\{ (stage|threads)|isShared: false|process\.env\.\w+ = /;
const WITHOUT_HARPER =
	/^test\/(renderer\/|corpus\/|rendering\/(framing|worker)|recipes\/(requests|systemd)|bench\/(cadence|month))/;
const PRELUDE = `import { describe } from 'node:test';
import { declareTests } from '../../../test/support/declare.ts';
import { keepSharedHarper } from '../../../test/support/harper.ts';
`;

/**
 * The kind of lane that a file runs in, if any.
 *
 * @param {string} path
 * @returns {'harper' | 'renderer' | undefined}
 */
function kindOf(path) {
	const source = readFileSync(path, 'utf8');
	if (LONER.test(source)) return undefined;
	if (source.includes('useHarper(')) return 'harper';
	return WITHOUT_HARPER.test(path) ? 'renderer' : undefined;
}

/**
 * Replaces the files that can share a process with a module for each lane. Those last as long as this process.
 *
 * @param {string[]} paths
 * @returns {string[]}
 */
export function inLanes(paths) {
	mkdirSync('.local/test', { recursive: true });
	const folder = mkdtempSync(LANES);
	process.once('exit', () => rmSync(folder, { recursive: true }));
	const ofKind = (kind) => paths.filter((path) => kindOf(path) === kind);
	const lanes = ['harper', 'renderer'].flatMap((kind) =>
		dealOut(ofKind(kind)).map((files, index) => writeLane(join(folder, `${kind}-${index + 1}.js`), files)),
	);
	return [...lanes, ...ofKind(undefined)];
}

/** @param {string[]} paths */
function dealOut(paths) {
	const count = Math.ceil(paths.length / FILES_PER_LANE);
	return Array.from({ length: count }, (_, lane) => paths.filter((_path, index) => index % count === lane));
}

/**
 * @param {string} module
 * @param {string[]} paths
 */
function writeLane(module, paths) {
	const files = JSON.stringify(paths.map((path) => [path, pathToFileURL(path)]));
	// The suite around each file keeps the file's top-level hooks to itself.
	const body = `await declareTests(() => {
	keepSharedHarper();
	return ${files}.map(([path, url]) => new Promise((resolve) => describe(path, () => import(url).finally(resolve))));
});
`;
	writeFileSync(module, PRELUDE + body);
	return module;
}
