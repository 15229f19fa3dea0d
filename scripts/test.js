// Runs the test files under the given folders or files, or all of them.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { run } from 'node:test';
import { spec } from 'node:test/reporters';
import { parseArgs } from 'node:util';
import { setCertificatesAside } from './certificates.js';
import { testFiles } from './test-files.js';
import { inLanes } from './test-lanes.js';
import { V8_FLAGS } from './v8-flags.cjs';

/** Each of these loads a whole folder in one process. Its tests need no Harper, browser or other server. */
const BUNDLES = { 'test/fast/unit.ts': 'test/unit', 'test/fast/proofs.ts': 'test/simulator' };
const FAST = [...Object.values(BUNDLES), 'test/threads', 'test/store/fake.test.ts'];
/** The longest start first, so that none runs alone at the end. */
const FIRST = [
	'/fleet-',
	'/harper-',
	'test/fast/unit',
	'test/package/',
	'test/bench/command',
	'test/fast/',
	'test/integration/interruptions',
	'test/cluster/join',
	'test/integration/kill',
	'/renderer-',
	'test/recipes/',
	'test/integration/',
];
const PRIORITY = join(import.meta.dirname, 'test-priority.cjs');
const QUICK_NODE = join(import.meta.dirname, 'quick-node.cjs');
/** A file spends over half of its time waiting for a Harper's timers. */
const CONCURRENCY = Math.min(2 * availableParallelism(), 8);

/** @param {string[]} paths */
function bundled(paths) {
	for (const [bundle, folder] of Object.entries(BUNDLES)) {
		const parts = testFiles([folder]);
		if (parts.every((path) => paths.includes(path))) paths = [bundle, ...paths.filter((path) => !parts.includes(path))];
	}
	return inLanes(paths);
}

/** @param {string} path */
function placeOf(path) {
	const place = FIRST.findIndex((part) => path.includes(part));
	return place === -1 ? FIRST.length : place;
}

const { values, positionals } = parseArgs({
	options: { fast: { type: 'boolean' } },
	allowPositionals: true,
});
if (values.fast) process.env.QUICK_PROOF = '1';
const targets = positionals.length > 0 ? positionals : values.fast ? FAST : ['test'];
const files = bundled(testFiles(targets)).toSorted((one, other) => placeOf(one) - placeOf(other));
if (files.length === 0) throw new Error(`There is no test file in ${targets.join(', ')}`);

// `node --test` would sort the files by name. Each file's process gets the flags of this one.
process.execArgv.push(...V8_FLAGS, `--require=${PRIORITY}`);
if (!process.features.typescript) process.execArgv.push(`--import=${import.meta.resolve('./typescript.js')}`);
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(QUICK_NODE)}`;
setCertificatesAside();
run({ files, concurrency: CONCURRENCY })
	.on('test:fail', ({ todo }) => todo || (process.exitCode = 1))
	.compose(new spec())
	.pipe(process.stdout);
