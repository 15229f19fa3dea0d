import { createHash } from 'node:crypto';
import { appendFileSync, cpSync, existsSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { stagePlugin } from '../../cli/serve/stage.ts';

const ENTRY = 'dist/resources/mounted.js';
/** scripts/module-cache.cjs keeps the compiled code of what is in node_modules. */
const BUNDLES = join(PACKAGE_DIRECTORY, 'node_modules/.cache');

/** The modules that find files by their own address are all two folders under dist/. */
const entryFor = (bundle) => `import { createRequire } from 'node:module';
globalThis.stagedModuleUrl = new URL('../plugin/app/any.js', import.meta.url).href;
export const { FleetTopic } = createRequire(import.meta.url)(${JSON.stringify(bundle)});`;

/**
 * Stages the plugin with `modules`, which are loaded after its own. The embedded Harper gets them all in one file, which
 * each thread loads in a third of the time. A Harper in `HARPER_BIN` gets the files as they ship.
 */
export function stageForTest(root, options = {}, modules = []) {
	stagePlugin(componentDirectory(root), options);
	const entry = join(componentDirectory(root), ENTRY);
	for (const path of modules) {
		const name = basename(path).replace(/\.ts$/, '.js');
		cpSync(path, join(dirname(entry), name));
		appendFileSync(entry, `\nimport './${name}';\n`);
	}
	if (!process.env.HARPER_BIN) writeFileSync(entry, entryFor(bundleOf(entry, modules)));
}

/** The tests' processes share the file, until the next build or an edit of one of the modules. */
function bundleOf(entry, modules) {
	const sources = [join(PACKAGE_DIRECTORY, ENTRY), import.meta.filename, ...modules];
	const stamps = sources.map((path) => `${path} ${statSync(path).mtimeMs}`);
	const file = join(BUNDLES, `plugin-${createHash('sha1').update(stamps.join()).digest('hex')}.cjs`);
	if (existsSync(file)) return file;
	const draft = `${file}-${process.pid}`;
	buildSync({
		entryPoints: [entry],
		outfile: draft,
		bundle: true,
		platform: 'node',
		format: 'cjs',
		supported: { 'dynamic-import': false },
		tsconfigRaw: {},
		define: { 'import.meta.url': 'stagedModuleUrl' },
	});
	renameSync(draft, file);
	return file;
}
