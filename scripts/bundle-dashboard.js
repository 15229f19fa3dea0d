// Builds the dashboard into one script and one style sheet, in the folder that the plugin serves it from.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const FOLDER = 'dist/dashboard';

rmSync(FOLDER, { recursive: true, force: true });
const { metafile } = await build({
	entryPoints: {
		main: 'dashboard/main.tsx',
		style: 'dashboard/styles/index.css',
		index: 'dashboard/index.html',
		icon: 'dashboard/icon.svg',
	},
	loader: { '.html': 'copy', '.svg': 'copy' },
	outdir: FOLDER,
	format: 'esm',
	bundle: true,
	minify: true,
	metafile: true,
});

// The licence of each bundled package has to travel with its code.
const packages = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const licenceIn = (folder) =>
	readFileSync(`${folder}/${readdirSync(folder).find((name) => name.startsWith('LICENSE'))}`, 'utf8');
const licences = [...new Set(packages)].map(
	(folder) => `${folder.split('node_modules/').at(-1)}\n\n${licenceIn(folder)}`,
);
writeFileSync(`${FOLDER}/LICENSES.txt`, licences.join('\n\n'));
