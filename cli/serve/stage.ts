import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { PACKAGE_DIRECTORY } from '../package-directory.ts';
import { findManifest } from './find-harper.ts';

const PLUGIN_FILES = [
	'package.json',
	'schema',
	'scripts/plugin-entry.js',
	'dist/importer',
	'dist/plugin',
	'dist/protocol',
	'dist/resources',
	'dist/dashboard',
];
/** What plugin/ and resources/ import. The command line's packages stay behind. */
const PLUGIN_PACKAGES = [
	'csv-parse',
	'csv-stringify',
	'entities',
	'fastest-levenshtein',
	'fresh',
	'htmlparser2',
	'isbot',
	'ipaddr.js',
	'lru-cache',
	'luxon',
	'ms',
	'negotiator',
	'pako',
	'prom-client',
	'saxes',
	'yaml',
	'zod',
];
const NOT_RUN = /\.(ts|cts|mts|map|md)$/;

/**
 * Copies the plugin to `directory`. Harper rewrites a component's node_modules, and Harper 5 refuses modules outside the
 * component's folder, so it can run neither the checkout itself nor links to it.
 */
export function stagePlugin(directory: string, options: object): void {
	rmSync(directory, { recursive: true, force: true });
	for (const path of PLUGIN_FILES) copyRunnable(join(PACKAGE_DIRECTORY, path), join(directory, path));
	const packages = new Map(PLUGIN_PACKAGES.map((name) => [name, join(PACKAGE_DIRECTORY, 'package.json')]));
	for (const [name, dependent] of packages) {
		const manifest = findManifest(name, dependent);
		if (manifest === undefined) throw new Error(`The package ${name} is not installed. Run \`npm install\`.`);
		copyRunnable(dirname(manifest), join(directory, 'node_modules', name));
		const { dependencies = {} } = JSON.parse(readFileSync(manifest, 'utf8')) as { dependencies?: object };
		for (const needed of Object.keys(dependencies)) if (!packages.has(needed)) packages.set(needed, manifest);
	}
	stageOptions(directory, options);
}

/** Stages the plugin's tables, and none of its code. */
export function stageSchema(directory: string): void {
	rmSync(directory, { recursive: true, force: true });
	copyRunnable(join(PACKAGE_DIRECTORY, 'schema'), join(directory, 'schema'));
	writeConfig(directory, { graphqlSchema: readConfig().graphqlSchema });
}

/** The staged plugin notices the change by itself. */
export function stageOptions(directory: string, options: object): void {
	writeConfig(directory, { ...readConfig(), renderSweep: options });
}

function readConfig(): Record<string, unknown> {
	return parse(readFileSync(join(PACKAGE_DIRECTORY, 'config.yaml'), 'utf8')) as Record<string, unknown>;
}

function writeConfig(directory: string, config: object): void {
	const draft = join(directory, 'config.draft');
	writeFileSync(draft, stringify(config));
	renameSync(draft, join(directory, 'config.yaml'));
}

function copyRunnable(from: string, to: string): void {
	cpSync(from, to, { recursive: true, dereference: true, filter: (path) => !NOT_RUN.test(path) });
}
