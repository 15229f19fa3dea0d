import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { pickPorts } from '../../../cli/serve/ports.ts';
import type { Status } from '../../../protocol/status.ts';
import { QueueClient } from '../../../client/index.ts';
import type { Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import type { HarperEngine } from '../engines/harper.ts';
import { BARE_PATH } from '../inside/bare-pages.ts';
import { byTurns, check, checkCount, median, until } from '../inside/measuring.ts';
import { fractionOf, HOSTS, idsFrom, urlOf } from '../inside/rows.ts';
import { nginxCommand } from '../nginx.ts';
import { PAGE_HEADERS, PageSet } from '../page-set.ts';
import { ratioAtLeast, ratioAtMost, type Measurement } from '../report/report.ts';
import { runWrk } from '../wrk.ts';
import { countOfPages, openPageEngine, storePages } from './results.ts';

/** Each page is replaced this often before it is served. */
const VERSION = 1;
const SECONDS = 1;
const WARMING_PASSES = 5;
const SERVING = { hosts: HOSTS, tokens: ['a-token-for-the-benchmark'] };
const HEADERS = {
	'user-agent': 'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)',
	'accept-encoding': 'gzip',
	'x-prerender-token': SERVING.tokens[0],
};

export async function measureServing(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch, report } = bench;
	const lacking = ['wrk', 'nginx'].find((program) => spawnSync(program, ['-v']).error);
	if (lacking) throw new Missing(`there is no ${lacking} on the PATH; on Debian, run \`apt-get install ${lacking}\``);
	const harper = await openPageEngine(bench, join(scratch, 'serving'), { serving: SERVING });
	const [count, pages] = [countOfPages(bench), new PageSet(bench)];
	const nginx = await startNginx(join(scratch, 'nginx'), pages, count, harper.threads);
	const asked = idsFrom(0, 8 * count).map((turn) => Math.floor(fractionOf(turn, 'asked') * count));
	const load = async (origin: string, pathOf: (id: number) => string, isPaced = false): ReturnType<typeof runWrk> => {
		await checkBody(origin + pathOf(count - 1), pages.at(count - 1, VERSION).content);
		const paths = asked.map(pathOf);
		return runWrk(scratch, SECONDS, { origin, paths, headers: HEADERS, bodyBytes: pages.meanBytes, isPaced });
	};
	const hits = (isPaced = false): ReturnType<typeof runWrk> =>
		load(harper.process.url, (id) => `/prerender/${urlOf(id)}`, isPaced);
	const cpuByLoad = new Map<string, number[]>();
	const rateOf = (name: string, run: () => ReturnType<typeof runWrk>) => async (): Promise<number> => {
		const before = await harper.on(0, 'cpuMs');
		const { answers, rate } = await bench.profiled(`serving-${name}`, harper, run);
		cpuByLoad.set(name, [...(cpuByLoad.get(name) ?? []), (((await harper.on(0, 'cpuMs')) - before) * 1000) / answers]);
		return rate;
	};
	const bare = rateOf('bare', () => load(harper.process.url, (id) => BARE_PATH + id));
	/** An edit of the options empties each thread's cache, so it is filled again first. */
	const setCache = async (shareOfPages: number): Promise<void> => {
		const cacheMegabytes = Math.ceil((shareOfPages * count * pages.meanBytes) / 2 ** 20);
		await harper.setOptions({ serving: { ...SERVING, cacheMegabytes } });
		for (let left = WARMING_PASSES * count * harper.threads; left > 0;) left -= (await hits()).answers;
	};
	try {
		for (const version of idsFrom(0, VERSION + 1)) await storePages(harper, pages, count, version);
		await harper.onAll('loadBarePages', { folder: pages.folder, count, version: VERSION });
		await setCache(2);
		const fromFiles = async (): Promise<number> => (await load(nginx.origin, (id) => `/${id}.html`)).rate;
		const [cached, handler, files] = await byTurns(plan.rounds, rateOf('cached', hits), bare, fromFiles);
		const withHistory = (isOn: boolean) => async (): Promise<number> => {
			await harper.onAll('setCrawlerHistory', isOn);
			return (await hits().finally(() => harper.onAll('setCrawlerHistory', true))).rate;
		};
		// The difference is smaller than one round's scatter.
		const [logged, unlogged] = await byTurns(plan.rounds ** 2, withHistory(true), withHistory(false));
		await setCache(0.1);
		const [uncached, handlerAgain] = await byTurns(plan.rounds, rateOf('uncached', hits), bare);
		const p99 = async (): Promise<number> => (await hits(true)).p99Ms;
		const [idle, busy] = await byTurns(plan.rounds, p99, () => whileLargeResultsArrive(harper, pages, count, p99));
		await checkAllWereHits(harper);
		const rows = [...cpuByLoad].map(([name, rounds]) => [name, median(rounds)]);
		report.tables.push({ title: "Harper's CPU for an answer", columns: ['Load', 'µs'], rows });
		const unit = '/s';
		return [
			{ measure: 'Cached hits, against nginx', unit, ours: cached, baseline: files, bar: ratioAtLeast(0.7) },
			{ measure: 'Cached hits, against a bare handler', unit, ours: cached, baseline: handler },
			{
				measure: 'Cached hits, against the same with no crawler history',
				unit,
				ours: logged,
				baseline: unlogged,
				bar: ratioAtLeast(0.95),
			},
			{
				measure: 'Hits on pages that are ten times the cache, against a bare handler',
				unit,
				ours: uncached,
				baseline: handlerAgain,
				bar: ratioAtLeast(0.25),
			},
			{
				measure: 'Those hits at p99 while 2 MB results arrive, against idle',
				unit: 'ms',
				ours: busy,
				baseline: idle,
				bar: ratioAtMost(3),
			},
		];
	} finally {
		await nginx.stop();
		await bench.closeEngine(harper);
	}
}

/** Posts one changed page of 2 MB after another, with no summary, for a row that no crawler asks for. */
async function whileLargeResultsArrive(
	harper: HarperEngine,
	pages: PageSet,
	id: number,
	work: () => Promise<number>,
): Promise<number> {
	const client = new QueueClient({ url: harper.process.url, ...harper.process.setup.credentials });
	let isWorking = true;
	const post = async (): Promise<void> => {
		for (let version = 0; isWorking || version % 2 === 1; version++) {
			await client.renderNow({ url: urlOf(id) });
			const [job] = await client.claim({ limit: 1 });
			const status = await client.jobResult(
				{ id: job.id, outcome: 'rendered', headers: PAGE_HEADERS },
				pages.at(0, version).content,
			);
			check(status === 'accepted', `a large result was ${status}`);
		}
	};
	return (await Promise.all([work().finally(() => (isWorking = false)), post()]))[0];
}

async function checkBody(url: string, content: Buffer): Promise<void> {
	const body = Buffer.from(await (await fetch(url, { headers: HEADERS })).arrayBuffer());
	check(body.equals(gunzipSync(content)), `${url} is not the page that was stored`);
}

async function checkAllWereHits({ connection }: HarperEngine): Promise<void> {
	const { hit, ...others } = (await connection.call<Status>('status')).serving!.requests;
	check(hit > 0, 'no hit was counted');
	checkCount('answers that were no hit', Math.max(...Object.values(others)), 0);
}

/** It has as many workers as Harper has threads, and sends the compressed files as they are. */
async function startNginx(
	folder: string,
	pages: PageSet,
	count: number,
	workers: number,
): Promise<{ origin: string; stop(): Promise<unknown> }> {
	mkdirSync(join(folder, 'pages'), { recursive: true });
	for (const id of idsFrom(0, count)) writeFileSync(join(folder, `pages/${id}.html`), pages.at(id, VERSION).content);
	const [port] = await pickPorts('127.0.0.1', [0]);
	const server = `listen 127.0.0.1:${port} reuseport; root pages; add_header content-encoding gzip;`;
	const block = `sendfile on; tcp_nopush on; keepalive_requests 1000000; server { ${server} }`;
	const child = spawn(...nginxCommand(folder, block, workers), { stdio: ['ignore', 'ignore', 'inherit'] });
	const exited = once(child, 'exit');
	const kill = (): boolean => child.kill();
	process.once('exit', kill);
	const origin = `http://127.0.0.1:${port}`;
	await until('nginx', () => fetch(`${origin}/0.html`).then(Boolean, () => false));
	return {
		origin,
		stop() {
			process.off('exit', kill);
			kill();
			return exited;
		},
	};
}
