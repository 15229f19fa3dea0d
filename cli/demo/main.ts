/** `npm start`: a Harper, a sample site and a worker, all on loopback, with a line for each render and check. */
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { QueueClient, runWorker, type WorkerEvent } from '../../client/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import { findChromium } from '../../renderer/browser/find-chromium.ts';
import { PACKAGE_DIRECTORY } from '../package-directory.ts';
import type { HarperProcess } from '../serve/harper-process.ts';
import { pickPorts } from '../serve/ports.ts';
import { servePlugin } from '../serve/serve-plugin.ts';
import { stopSignal } from '../signals.ts';
import { printEvent } from '../work/progress.ts';
import { openDemoRenderer } from './renderer.ts';
import { serveSampleSite } from './site.ts';

const HOST = '127.0.0.1';
const stop = stopSignal();
const token = randomBytes(8).toString('hex');

/** Cadences of seconds, where a real site has hours, so that there is something to watch. */
function optionsFor(origin: string): object {
	return {
		sitemaps: [`${origin}/sitemap.xml`],
		defaultInterval: '1m',
		rules: [
			{ match: '/cart*', exclude: true },
			{ match: '/news', interval: '5s' },
			{ match: '/products/*', interval: '30s' },
		],
		serving: { hosts: [new URL(origin).host], tokens: [token] },
		maxRenderAge: '10m',
	};
}

async function run({ url, setup: { credentials } }: HarperProcess, origin: string, config: string): Promise<void> {
	const { dashboardUrl } = new QueueClient({ url, ...credentials });
	console.log(`Site:       ${origin}`);
	console.log(`Renderer:   ${renderer.description}`);
	console.log(`Options:    ${config}  (edits take effect at once)`);
	console.log(`Dashboard:  ${dashboardUrl}  (user ${credentials.username}, password ${credentials.password})`);
	if (renderer.isBrowser) console.log(`\nWithout its script, a page of the site is empty:\n\ncurl ${origin}/news`);
	console.log('\nGet a page as a crawler would. For /offers, which no sitemap lists, the first answer is a miss:\n');
	console.log(`curl -i -A Googlebot -H 'X-Prerender-Token: ${token}' ${url}/prerender/${origin}/news`);
	console.log(
		'\nThe sitemap is imported, and each page is rendered once. After that only changes are. Ctrl-C stops.\n',
	);
	await runWorker({
		...credentials,
		nodes: [url],
		render: renderer.render,
		checks: true,
		graceMs: 0,
		onEvent: (event: WorkerEvent) => (stop.aborted ? undefined : printEvent(event)),
		signal: stop,
	});
}

console.log('Starting Harper…');
const parent = join(PACKAGE_DIRECTORY, '.local');
mkdirSync(parent, { recursive: true });
const folder = mkdtempSync(join(parent, 'demo-'));
const renderer = await openDemoRenderer(findChromium());
const site = await serveSampleSite(renderer.isBrowser);
const config = join(folder, 'options.yaml');
writeFileSync(config, stringify(optionsFor(site.origin)));
const [port, operationsPort, mqttPort] = await pickPorts(HOST, [9926, 9925, 1883]);
let harper: HarperProcess | undefined;
try {
	const root = join(folder, 'harper');
	harper = await servePlugin({ root, config, host: HOST, port, operationsPort, mqttPort, threads: 2 });
	stop.addEventListener('abort', () => void harper?.stop());
	await harper.whenServing();
	await run(harper, site.origin, config);
} catch (error) {
	if (!stop.aborted) {
		console.error(messageOf(error));
		process.exitCode = 1;
	}
} finally {
	await Promise.all([harper?.stop(), renderer.close?.()]);
	site.server.close().closeAllConnections();
	rmSync(folder, { recursive: true, force: true });
}
