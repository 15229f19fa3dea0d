// Runs the test files under the given folders or files, or all of them.
import { availableParallelism } from 'node:os';
import { run } from 'node:test';
import { spec } from 'node:test/reporters';
import { parseArgs } from 'node:util';
import { testFiles } from './test-files.js';
import { sharesHarper, writeLanes } from './test-lanes.js';

/** Each of these loads, in one process, tests that need no Harper, browser or other server. */
const [PROOFS, UNIT] = ['test/fast/proofs.ts', 'test/fast/unit.ts'];
/** The longest files start first, so that none runs alone at the end. */
const FIRST = [
	'test/cluster/cluster',
	'test/cluster/replicas',
	'test/package/install',
	'test/renderer/',
	'test/cluster/',
	'test/package/',
	'test/bench/command',
	'test/integration/dashboard',
	'test/integration/crashes',
	'test/integration/loading',
	'test/integration/interruptions',
	'test/integration/serving',
	'test/rendering/',
	'test/simulator/',
	UNIT,
];
/** A file spends about half of its time waiting for a Harper's timers. */
const CONCURRENCY = Math.min(2 * availableParallelism(), 8);

/** @param {string[]} targets */
function filesOf(targets) {
	const [asked, units] = [testFiles(targets), testFiles(['test/unit'])];
	return units.every((path) => asked.includes(path)) ? [UNIT, ...asked.filter((path) => !units.includes(path))] : asked;
}

/** @param {string} path */
function placeOf(path) {
	const place = FIRST.findIndex((start) => path.startsWith(start));
	return place === -1 ? FIRST.length : place;
}

const { values, positionals } = parseArgs({ options: { fast: { type: 'boolean' } }, allowPositionals: true });
if (values.fast) process.env.QUICK_PROOF = '1';
const files = positionals.length > 0 ? filesOf(positionals) : values.fast ? [PROOFS, UNIT] : filesOf(['test']);
if (files.length === 0) throw new Error(`There is no test file in ${positionals.join(', ')}`);

const ordered = files.toSorted((one, other) => placeOf(one) - placeOf(other));
const [lanes, loners] = [writeLanes(ordered.filter(sharesHarper)), ordered.filter((path) => !sharesHarper(path))];

// `node --test` would sort the files by name. Each file's process gets the flags of this one.
process.execArgv.push('--import=tsx');
run({ files: [...loners.slice(0, 2), ...lanes, ...loners.slice(2)], concurrency: CONCURRENCY })
	.on('test:fail', ({ todo }) => todo || (process.exitCode = 1))
	.compose(new spec())
	.pipe(process.stdout);
