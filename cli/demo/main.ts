/** `npm start`: a Harper, a sample site and a worker, all on loopback, with a line for everything that happens. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../plugin/core/errors.ts';
import { MINUTE_MS } from '../../plugin/core/limits.ts';
import type { Status } from '../../plugin/fleet/status.ts';
import type { Job } from '../../resources/routes/claim.ts';
import { PACKAGE_DIRECTORY } from '../package-directory.ts';
import { basicAuthorization } from '../serve/credentials.ts';
import type { HarperProcess } from '../serve/harper-process.ts';
import { pickPorts } from '../serve/ports.ts';
import { servePlugin } from '../serve/serve-plugin.ts';
import { stopSignal } from '../signals.ts';
import { SAMPLE_PAGES, serveSampleSite } from './site.ts';

const HOST = '127.0.0.1';
const HEAD_START_MS = 20_000;
const stop = stopSignal();

function say(kind: string, text: string): void {
	console.log(`${new Date().toTimeString().slice(0, 8)}  ${kind.padEnd(8)}  ${text}`);
}

async function call<Answer>(harper: HarperProcess, route: string, body?: object): Promise<Answer> {
	const answer = await fetch(`${harper.url}/render_queue/${route}`, {
		method: body ? 'POST' : 'GET',
		headers: { authorization: basicAuthorization(harper.setup.credentials) },
		body: body && JSON.stringify(body),
		signal: stop,
	});
	if (!answer.ok) throw new Error(`${route} answered ${answer.status}: ${await answer.text()}`);
	return (await answer.json()) as Answer;
}

async function work(harper: HarperProcess): Promise<void> {
	while (!stop.aborted) {
		for (const job of await call<Job[]>(harper, 'claim', { limit: 1, waitMs: 10_000 })) {
			const { pathname } = new URL(job.url);
			const cadence = SAMPLE_PAGES.find(({ path }) => path === pathname)?.interval;
			say('grant', `${pathname.padEnd(18)} every ${cadence}, ${((Date.now() - job.dueAt) / 1000).toFixed(2)} s late`);
			const page = await fetch(job.url, { signal: stop });
			await page.text();
			await call(harper, 'results', { results: [{ id: job.id, outcome: 'rendered', statusCode: page.status }] });
		}
	}
}

async function watch(harper: HarperProcess): Promise<void> {
	let shown: number | undefined;
	while (!stop.aborted) {
		const { lastSweep, earliestUpcomingMinute: minute, due } = await call<Status>(harper, 'status');
		if (lastSweep && lastSweep.finishedAt !== shown && (lastSweep.due > 0 || shown === undefined)) {
			shown = lastSweep.finishedAt;
			const next = minute === null ? 'none' : new Date(minute * MINUTE_MS).toTimeString().slice(0, 5);
			say('sweep', `read ${lastSweep.scanned} rows in ${lastSweep.durationMs} ms; ${due} waiting; next minute ${next}`);
		}
		await sleep(50, undefined, { signal: stop });
	}
}

async function run(harper: HarperProcess, origin: string): Promise<void> {
	await harper.whenServing();
	const { username, password } = harper.setup.credentials;
	console.log(`Queue:  ${harper.url}/render_queue/status  (user ${username}, password ${password})`);
	console.log(`Site:   ${origin}\n\nEvery page starts equally late, so the most frequent go first. Ctrl-C stops.\n`);
	const nextRenderTime = Date.now() - HEAD_START_MS;
	const rows = SAMPLE_PAGES.map(({ path, ...plan }) => ({ url: origin + path, nextRenderTime, ...plan }));
	await call(harper, 'schedule', { rows });
	await Promise.all([work(harper), watch(harper)]);
}

console.log('Starting Harper…');
const root = join(PACKAGE_DIRECTORY, '.local/demo');
rmSync(root, { recursive: true, force: true });
const site = await serveSampleSite();
const [port, operationsPort, mqttPort] = await pickPorts(HOST, [9926, 9925, 1883]);
let harper: HarperProcess | undefined;
try {
	harper = await servePlugin({ root, host: HOST, port, operationsPort, mqttPort, threads: 2 });
	stop.addEventListener('abort', () => void harper?.stop());
	await run(harper, site.origin);
} catch (error) {
	if (!stop.aborted) {
		console.error(messageOf(error));
		process.exitCode = 1;
	}
} finally {
	await harper?.stop();
	site.server.close().closeAllConnections();
}
