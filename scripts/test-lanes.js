// A lane is one process that runs several test files in turn, so that they share its loaded code, and their Harpers if they use any.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const LANES = '.local/test/lanes-';
const FILES_PER_LANE = 15;
/** A file that needs a Harper of its own, or that would change the environment of the others. */
const LONER = /useHarper\(\{ (stage|threads)|isShared: false|process\.env\.\w+ = /;
/** The first two end with their Harper down, and the third takes over the nodes that another file has left. */
const LAST = ['test/recipes/recipes.test.ts', 'test/integration/redeploy.test.ts', 'test/cluster/cluster.test.ts'];
const WITHOUT_HARPER =
	/^test\/(renderer\/|corpus\/|rendering\/(framing|worker)|recipes\/(requests|systemd)|bench\/(cadence|month))/;

/**
 * The kind of lane that a file runs in, if any.
 *
 * @param {string} path
 * @returns {'fleet' | 'harper' | 'renderer' | undefined}
 */
function kindOf(path) {
	const source = readFileSync(path, 'utf8');
	if (LONER.test(source)) return undefined;
	if (source.includes('useFleet(')) return 'fleet';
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
	const lanes = ['fleet', 'harper', 'renderer'].flatMap((kind) =>
		dealOut(ofKind(kind)).map((files, index) => writeLane(join(folder, `${kind}-${index + 1}.js`), files)),
	);
	return [...lanes, ...ofKind(undefined)];
}

/** @param {string[]} paths */
function dealOut(paths) {
	const count = Math.ceil(paths.length / FILES_PER_LANE);
	const inTurn = [...paths.filter((path) => !LAST.includes(path)), ...paths.filter((path) => LAST.includes(path))];
	return Array.from({ length: count }, (_, lane) => inTurn.filter((_path, index) => index % count === lane));
}

/**
 * @param {string} module
 * @param {string[]} paths
 */
function writeLane(module, paths) {
	writeFileSync(
		module,
		`import { runLane } from '../../../test/support/lane.ts';\nawait runLane(${JSON.stringify(paths)});\n`,
	);
	return module;
}
