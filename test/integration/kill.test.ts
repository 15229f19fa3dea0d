import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { QueueClient } from '../../client/index.ts';
import { cli, startWorker, UNLINK_DELAY_MS } from '../rendering/support.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { journaledLeases } from '../support/journal.ts';
import { apiOf, renderWithInputs } from '../support/inputs.ts';
import { ACCIDENTS, goodPage, rendererOn, urlsOn } from '../support/origin.ts';
import { assertFieldAndResultStand, raceWithField } from '../support/outside-writes.ts';
import { DAY, HOUR, nameOf, range, urlOf } from '../support/samples.ts';
import { useSharedKill } from '../support/shared-kill.ts';
import { until } from '../support/wait.ts';

const options = {
	adaptive: true,
	hostLimits: { 'five.test': { concurrency: 5 } },
	maxRenderAge: '7d',
	retryDelay: 200,
	serving: { hosts: ['*.test'], tokens: [TOKEN] },
};

// Our tables are logged whatever this setting is. Only RocksDB replays that log, so LMDB gets the harsher setting alone.
for (const auditLog of process.env.HARPER_BIN ? [true, false] : [false]) {
	describe(`after kill -9 of a real Harper with logging.auditLog ${auditLog}`, () => {
		// Harper reads its settings from the environment that it inherits.
		before(() => (process.env.LOGGING_AUDITLOG = String(auditLog)));
		const harper = useHarper({ options, isShared: false });
		const testAcrossKill = useSharedKill(harper);
		const { listOf, accidents, renderUntil, startAccident, countDisplaced } = rendererOn(harper);
		const client = () => new QueueClient({ url: harper.url, ...ADMIN });
		const explain = (url) => harper.call(`explain?url=${url}`);
		const page = (url) => harper.exchange(`page?url=${url}`);
		const loadIn = ({ hosts }, name) => hosts.find(({ host }) => host === name);
		const store = (job, content, result) => client().jobResult({ id: job.id, outcome: 'rendered', ...result }, content);
		const cleanUps = [];
		after(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

		async function grant(...urls) {
			await harper.schedule(urls.map((url) => ({ url, nextRenderTime: Date.now() })));
			return harper.claimAll(urls.length);
		}

		async function journalledOn(host) {
			return (await journaledLeases(harper)).filter(({ key }) => key.includes(host)).length;
		}

		testAcrossKill('accepted pages, small and large, and a pause are there', 'pages.test', async function* (host) {
			assert.equal((await harper.operation({ operation: 'get_configuration' })).logging.auditLog, auditLog);
			const jobs = await grant(...urlsOn(host, 21));
			const contents = jobs.map(({ id }, index) => (index > 0 ? Buffer.from(id.repeat(500)) : randomBytes(300_000)));
			yield async () => {
				await Promise.all(jobs.map((job, index) => store(job, contents[index])));
				await client().pause();
			};
			assert.equal((await client().status()).status, 'paused');
			await client().resume();
			for (const [index, { url }] of jobs.entries()) assert.deepEqual((await page(url)).bytes, contents[index]);
		});

		testAcrossKill('a worker ends the job that it had in hand, and goes on', 'worker.test', async function* (host) {
			const [held, later] = urlsOn(host, 2);
			const doomed = harper.process;
			// With its one job in hand it claims no more, and so none of the other tests' pages.
			const worker = startWorker(
				{ after: (stop) => cleanUps.push(stop) },
				{
					...(await harper.addUser('renderer-1', 'renderer')),
					concurrency: 1,
					mqttUrl: doomed.mqttUrl,
					nodeUrl: () => doomed.url,
					render: ({ url }) => doomed.exited.then(() => url),
				},
			);
			await harper.schedule([{ url: held }]);
			await until('the lease to be saved', async () => (await journalledOn(host)) === 1);
			yield;
			await harper.schedule([{ url: later }]);
			for (const url of [held, later]) await until(url, async () => (await page(url)).text === url, 90_000);
			await worker.stop();
		});

		testAcrossKill('five leases, a pause and a retry-after hold are in force', 'leases.test', async function* () {
			await harper.call('pause', { host: 'paused.test' });
			await harper.schedule([...urlsOn('five.test', 6), urlOf(0, 'paused.test')].map((url) => ({ url })));
			const jobs = await harper.claim();
			assert.equal(jobs.length, 5);
			await until('the journal', async () => (await journalledOn('five.test')) === 5);
			await harper.schedule(urlsOn('busy.test', 3).map((url) => ({ url })));
			await harper.report(await harper.claimAll(1), { statusCode: 429, headers: { 'retry-after': '3600' } });
			const heldUntil = Date.now() + HOUR;
			yield;
			const status = await harper.untilStatus('the sweep', ({ ranked }) => ranked);
			const [five, paused, busy] = ['five', 'paused', 'busy'].map((name) => loadIn(status, `${name}.test`));
			assert.deepEqual([five.leased, five.due, paused.due, busy.due, await harper.claim()], [5, 1, 1, 2, []]);
			assert.ok(Math.abs(busy.heldUntil - heldUntil) < 30_000);
			assert.deepEqual(await harper.report(jobs), Array(5).fill('accepted'));
			const sixth = await harper.claim();
			assert.equal(new Set([...jobs, ...sixth].map(({ url }) => url)).size, 6);
			await harper.call('resume', { host: 'paused.test' });
			assert.deepEqual(await harper.report([...sixth, ...(await harper.claim())]), ['accepted', 'accepted']);
		});

		testAcrossKill('the first answer to a crawler is a hit', 'first.test', async function* (host) {
			const [job] = await grant(urlOf('durable', host));
			const ask = () => crawl(harper, job.url).catch(() => undefined);
			const answer = harper.process.exited.then(() => until('any answer', ask, 120_000));
			yield () => postPage(harper, job, htmlOf('kept'));
			const { status, source, text } = await answer;
			assert.deepEqual([status, source, text], [200, 'hit', htmlOf('kept')]);
		});

		testAcrossKill("crawlers' counts and misses are there", 'crawled.test', async function* (host) {
			const ask = () => crawl(harper, urlOf('new', host), { headers: { 'user-agent': 'bingbot/2.0' } });
			const counts = async () => (await harper.call('crawler_history')).crawlers.find((one) => one.crawler === 'bing');
			const misses = async () => (await harper.call('crawler_log?crawler=bing&result=any-miss')).requests;
			const miss = ask();
			await postPage(harper, (await harper.claimAll(1))[0], htmlOf('new'));
			await miss;
			for (const _ of range(5)) await ask();
			const counted = await until('the counts', () => counts().then((seen) => seen?.hit === 5 && seen));
			const logged = await misses();
			yield;
			assert.deepEqual([counted.miss, logged.length], [1, 1]);
			assert.deepEqual([await counts(), await misses()], [counted, logged]);
		});

		testAcrossKill('what adaptive cadence had learned is there', 'learned.test', async function* (host) {
			const urls = [urlOf('busy', host), urlOf('still', host)];
			for (const price of range(6)) {
				for (const job of await grant(...urls))
					await postPage(harper, job, htmlOf(job.url === urls[0] ? price : 'Same'));
			}
			const reasons = async () => (await Promise.all(urls.map(explain))).map((one) => one.intervalReason);
			const learned = (await reasons()).map((reason) => reason.split('The budget')[0]);
			yield;
			assert.match(learned[0], /It changes about every/);
			for (const [index, reason] of (await reasons()).entries()) assert.ok(reason.startsWith(learned[index]), reason);
		});

		testAcrossKill('a page that a failed write spared, and its record, are there', 'kept.test', async function* (host) {
			const render = async (name, ...parts) => store((await grant(urlOf(name, host)))[0], ...parts);
			const [url, good] = [urlOf('kept', host), randomBytes(20_000)];
			const record = { settings: '', inputs: [{ url: urlOf('app.js', host), kind: 'script', digest: 'shared' }] };
			for (const name of range(4)) await render(name, 'page', { record });
			await render('kept', good);
			await render('kept', good, { record });
			const [failed] = await grant(url);
			const pid = readFileSync(join(harper.root, 'hdb.pid'), 'utf8').trim();
			execFileSync('prlimit', ['--pid', pid, `--fsize=${24 * 2 ** 20}:`]);
			await assert.rejects(store(failed, Buffer.alloc(30 * 2 ** 20, 1)), { status: 503 });
			execFileSync('prlimit', ['--pid', pid, '--fsize=unlimited:']);
			await client().release([failed.id]);
			await sleep(UNLINK_DELAY_MS);
			assert.deepEqual((await page(url)).bytes, good);
			yield;
			await sleep(UNLINK_DELAY_MS);
			assert.deepEqual((await page(url)).bytes, good);
			await harper.schedule([{ url: urlOf(3, host), nextRenderTime: Date.now() }]);
			const isOurs = (job) => job.url === urlOf(3, host);
			const job = await until('a job', async () => (await harper.call('claim', { checks: true })).find(isOurs));
			assert.deepEqual(job.check.record, record);
			assert.equal((await explain(url)).checks.inputs, 1);
		});

		testAcrossKill('an invalidation and a change that were answered take effect', 'a.test', async function* (host) {
			const untilDue = (count) => harper.untilStatus(`${count} due`, (status) => loadIn(status, host)?.due === count);
			await renderWithInputs([harper], { first: [apiOf(1)], second: [apiOf(2)], third: [apiOf(3)] });
			await store((await grant(urlOf('crash/stored')))[0], 'stored', { statusCode: 200 });
			await harper.schedule(
				range(3000).map((name) => ({ url: urlOf(`crash/${name}`), nextRenderTime: Date.now() + DAY })),
			);
			yield async () => {
				await client().invalidate({ match: '/crash/*', purge: true });
				await client().changed({ inputs: [apiOf(1)] });
			};
			assert.equal((await page(urlOf('crash/stored'))).status, 404);
			await until('the walk', async () => (await client().invalidations())[0].isApplied);
			await untilDue(3002);
			await client().changed({ inputs: [apiOf(2)] });
			await untilDue(3003);
			assert.deepEqual((await harper.claim(2)).map(nameOf).toSorted(), ['first', 'second']);
		});

		testAcrossKill('an accident holds on, until a command accepts it', 'broken.test', async function* (host) {
			const urls = urlsOn(host, 20);
			await startAccident(urls, ACCIDENTS.maintenance);
			yield;
			const held = (await listOf('failing')).find((url) => urls.includes(url));
			assert.deepEqual([(await accidents()).length, (await crawl(harper, held)).text], [1, goodPage(held)]);
			await harper.refuses(409, /has no accident/, 'accept', { host: 'other.test' });
			assert.match((await cli(['accept', 'Broken.test', '--url', harper.url])).stdout, /no longer held back/);
			await renderUntil(
				'the new pages',
				ACCIDENTS.maintenance,
				async () => (await countDisplaced(urls)) === urls.length,
			);
			assert.deepEqual(await accidents(), []);
		});

		testAcrossKill('results and overlapping outside writes both stand', 'raced.test', async function* (host) {
			const raced = await raceWithField(harper, host);
			yield;
			await assertFieldAndResultStand(harper, raced);
		});
	});
}
