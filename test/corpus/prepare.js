// Installs what is missing and builds what is stale. It prints to standard error only.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { environmentForNpm } from '../../scripts/certificates.js';
import { builtFolderOf, CORPUS } from './server/files.js';
import { BUILT_RELEASE } from './server/release.js';

const LOCK = join(CORPUS, 'package-lock.json');
const stampIn = (folder) => join(folder, '.stamp');
const readStamp = (folder) => existsSync(stampIn(folder)) && readFileSync(stampIn(folder), 'utf8');

function filesIn(path) {
	if (!statSync(path).isDirectory()) return [path];
	return readdirSync(path).flatMap((name) => (name.startsWith('.') ? [] : filesIn(join(path, name))));
}

function fingerprint(paths) {
	const hash = createHash('sha256');
	for (const file of paths.flatMap(filesIn)) hash.update(readFileSync(file));
	return hash.digest('hex');
}

function run(program, args, cwd) {
	execFileSync(program, args, {
		cwd,
		stdio: ['ignore', 2, 2],
		env: { ...environmentForNpm(), NEXT_TELEMETRY_DISABLED: '1' },
	});
}

function install(part) {
	const [folder, lock] = [join(CORPUS, 'node_modules'), fingerprint([LOCK])];
	if ([`all ${lock}`, `${part} ${lock}`].includes(readStamp(folder))) return;
	const flags = [
		'--no-save',
		'--prefer-offline',
		'--ignore-scripts',
		'--no-audit',
		'--no-fund',
		'--loglevel=error',
		'--cache=../../.local/npm-cache',
	];
	run('npm', ['install', `--prefix=${CORPUS}`, part === 'all' ? '--include=dev' : '--omit=dev', ...flags], CORPUS);
	writeFileSync(stampIn(folder), `${part} ${lock}`);
}

const COMPILERS = {
	async vue(source, filename) {
		const { compileScript, parse } = await import('vue/compiler-sfc');
		return compileScript(parse(source, { filename }).descriptor, { id: filename, inlineTemplate: true, isProd: true })
			.content;
	},
	async svelte(source, filename) {
		const { compile } = await import('svelte/compiler');
		return compile(source, { filename, css: 'injected' }).js.code;
	},
};

const components = {
	name: 'components',
	setup: ({ onLoad }) =>
		onLoad({ filter: /\.(vue|svelte)$/ }, async ({ path }) => ({
			contents: await COMPILERS[path.split('.').at(-1)](readFileSync(path, 'utf8'), path),
		})),
};

function bundle({ name, entry, addons }) {
	const banner = `/* ${BUILT_RELEASE} */`;
	return build({
		absWorkingDir: CORPUS,
		entryPoints: [`sites/${name}/${entry}`, ...addons.map((addon) => `addons/${addon}.js`)],
		outdir: builtFolderOf(name),
		entryNames: `[name]-${BUILT_RELEASE}`,
		chunkNames: `[name]-[hash]-${BUILT_RELEASE}`,
		banner: { js: banner, css: banner },
		bundle: true,
		splitting: true,
		minify: true,
		format: 'esm',
		target: 'es2022',
		// zone.js cannot follow a native `await`.
		supported: name === 'angular' ? { 'async-await': false } : {},
		jsx: 'automatic',
		conditions: ['production', 'module'],
		define: {
			ngDevMode: 'false',
			__VUE_OPTIONS_API__: 'true',
			__VUE_PROD_DEVTOOLS__: 'false',
			__VUE_PROD_HYDRATION_MISMATCH_DETAILS__: 'false',
		},
		tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
		plugins: [components],
	});
}

export async function prepare(sites) {
	install(sites.every(({ quick }) => quick) ? 'quick' : 'all');
	for (const site of sites) {
		const [source, folder] = [join(CORPUS, 'sites', site.name), builtFolderOf(site.name)];
		const bundled = site.addons.map((addon) => join(CORPUS, `addons/${addon}.js`));
		const print = fingerprint([LOCK, source, join(CORPUS, 'shared'), ...bundled, import.meta.filename]);
		if (readStamp(folder) === print) continue;
		console.error(`Building ${site.name}…`);
		rmSync(folder, { recursive: true, force: true });
		mkdirSync(folder, { recursive: true });
		if (site.name === 'next') run(process.execPath, [join(CORPUS, 'node_modules/next/dist/bin/next'), 'build'], source);
		else await bundle(site);
		writeFileSync(stampIn(folder), print);
	}
}
