import { appendFileSync, cpSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { stagePlugin } from '../../cli/serve/stage.ts';

/** The modules that find files by their own address are all two folders under dist/. */
const PRELUDE = `const moduleUrl = new URL('../plugin/app/any.js', import.meta.url).href;
const require = process.getBuiltinModule('module').createRequire(moduleUrl);`;
const bundles = new Map();

/**
 * Stages the plugin with `modules`, which are loaded after its own. The embedded Harper gets them all in one file, which
 * each thread loads in a third of the time. A Harper in `HARPER_BIN` gets the files as they ship.
 */
export function stageForTest(root, options = {}, modules = []) {
	stagePlugin(componentDirectory(root), options);
	const entry = join(componentDirectory(root), 'dist/resources/mounted.js');
	for (const path of modules) {
		const name = basename(path).replace(/\.ts$/, '.js');
		cpSync(path, join(dirname(entry), name));
		appendFileSync(entry, `\nimport './${name}';\n`);
	}
	if (process.env.HARPER_BIN) return;
	if (!bundles.has(modules.join())) bundles.set(modules.join(), bundle(entry));
	writeFileSync(entry, bundles.get(modules.join()));
}

function bundle(entry) {
	return buildSync({
		entryPoints: [entry],
		write: false,
		bundle: true,
		platform: 'node',
		format: 'esm',
		tsconfigRaw: {},
		define: { 'import.meta.url': 'moduleUrl' },
		banner: { js: PRELUDE },
	}).outputFiles[0].contents;
}
