// Installs and builds the corpus, and then runs its proofs or serves its sites.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { prepare } from './prepare.js';
import { serveControl } from './server/control.js';
import { Site } from './server/site.js';
import { sitesNamed } from './sites/index.js';

const PROOFS = ['references', 'whole', 'slow', 'delays', 'failures', 'screenshots', 'checks'];

const options = new Command('npm run corpus --')
	.option('--site <names>', 'only these sites, with commas')
	.addOption(new Option('--proof <names...>', 'only these proofs').choices(PROOFS))
	.option('--only <pattern>', 'only the requests and pages that match this regular expression')
	.option('--serve', 'serve the sites and their control API, and run no proof')
	.option('--size <products>', 'the size of each catalog that is served', Number, 30)
	.parse()
	.opts();

const definitions = sitesNamed(options.site);
await prepare(definitions);

if (options.serve) {
	const sites = await Promise.all(definitions.map((definition) => Site.start(definition, options.size)));
	const control = await serveControl(sites);
	if (process.send) process.on('disconnect', () => process.exit()).send(control);
	else
		console.log(
			[...sites.map((site) => `${site.name.padEnd(14)}${site.urlOf()}`), `control       ${control}`].join('\n'),
		);
} else {
	const chosen = {
		CORPUS_SITES: options.site,
		CORPUS_ONLY: options.only,
		CORPUS_PROOFS: (options.proof ?? PROOFS).join(),
	};
	const args = [
		`--import=${import.meta.resolve('../../scripts/typescript.js')}`,
		'--test-reporter=spec',
		join(import.meta.dirname, 'proofs/index.js'),
	];
	process.exitCode =
		spawnSync(process.execPath, args, { env: { ...process.env, ...chosen }, stdio: 'inherit' }).status ?? 1;
}
