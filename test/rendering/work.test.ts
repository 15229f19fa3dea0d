import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, beforeEach, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { QueueClient } from '../../client/index.ts';
import { filledText, serveFiles, shell } from '../renderer/support.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { HOUR, keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';
import { cli, NEEDS_CHROMIUM, OFFLINE, serveProxy, serveSite, startWorker } from './support.ts';

describe('the client, the worker and the commands on a real Harper', () => {
	const harper = useHarper();
	let client;
	let renderer;
	const run = (args, options) => cli([...args, '--url', harper.url], options);
	const textOf = async (url, deviceType) => (await client.page({ url, deviceType }))?.text();
	const addRenderer = (args, options) =>
		run(['add-renderer', '--operations-url', harper.process.operationsUrl, ...args], options);

	async function scheduleDue(rows) {
		await client.schedule(rows);
		await harper.untilStatus('due rows', ({ due }) => due === rows.length);
	}

	before(async () => {
		client = new QueueClient({ url: harper.url, ...ADMIN });
		const { username, password } = JSON.parse((await addRenderer(['made', '--json'])).stdout);
		renderer = { username, password };
	});
	beforeEach(() => harper.reset());

	test('the client drives every route of a job', async () => {
		const page = { url: urlOf('client') };
		assert.equal((await client.schedule([{ ...page, nextRenderTime: new Date(Date.now() + HOUR) }])).created, 1);
		assert.deepEqual(await client.renderNow(page), { queued: 1 });
		const [first] = await client.claim({ waitMs: '30s' });
		assert.equal((await client.extend([first.id]))[0].status, 'accepted');
		assert.equal((await client.release([first.id]))[0].status, 'accepted');
		const [job] = await client.claim({ waitMs: '30s' });
		assert.equal(await client.page(page), undefined);
		assert.equal(await client.jobResult({ id: job.id, outcome: 'rendered', statusCode: 404 }, 'é'), 'accepted');
		assert.equal(await textOf(page.url), 'é');
		assert.deepEqual(await client.results([{ id: job.id, outcome: 'error' }]), [{ id: job.id, status: 'duplicate' }]);
		assert.equal((await client.sweep({ full: true })).due, 0);
		assert.deepEqual(await client.remove([job]), { removed: 1 });
		await assert.rejects(client.page({ url: 'x' }), { status: 400 });
	});

	test('a worker finds its node by MQTT, and wakes for new work', async (context) => {
		const proxy = await serveProxy(context, harper.url);
		const hostnames = new Set();
		const nodeUrl = (hostname) => (hostnames.add(hostname), proxy.origin);
		const { mqttUrl } = harper.process;
		const worker = startWorker(context, { ...renderer, mqttUrl, nodeUrl, render: ({ url }) => `<p>${url}` });
		await until('a first claim', () => proxy.routes.includes('claim'));
		await client.schedule(range(20).map((index) => ({ url: urlOf(index), nextRenderTime: Date.now() + index * 20 })));
		await until('the reports', () => worker.eventsOf('reported').length === 20);
		assert.equal(await textOf(urlOf(19)), `<p>${urlOf(19)}`);
		assert.deepEqual([...hostnames], ['127.0.0.1']);
		// The node's guess at its origin bypasses this proxy, and is not followed.
		assert.equal(proxy.routes.filter((route) => route === 'job_result').length, 20);
		const stranger = startWorker(context, { ...renderer, password: 'wrong', mqttUrl, nodeUrl, render() {} });
		await assert.rejects(stranger.done, /refused the credentials/);
	});

	test('a slow render keeps its lease, and reports to a callbackOrigin that is set', async (context) => {
		const proxy = await serveProxy(context, harper.url);
		await harper.setOptions({ leaseTime: '1500ms', callbackOrigin: proxy.origin });
		await scheduleDue([{ url: urlOf('slow') }]);
		const render = ({ expiresAt }) => until('the first lease to be over', () => Date.now() > expiresAt + 500 && 'slow');
		const summary = await startWorker(context, { ...renderer, nodes: [harper.url], render, untilIdle: true }).done;
		assert.deepEqual(summary, { completed: 1, failed: 0, stale: 0, released: 0, lost: 0 });
		assert.deepEqual(new Set(proxy.routes), new Set(['extend', 'job_result']));
	});

	test('a result that the queue refuses becomes a failed attempt with the cause', async (context) => {
		await scheduleDue([{ url: urlOf('with') }, { url: urlOf('without') }]);
		const render = ({ url }) => ({ statusCode: 'OK', content: url.endsWith('with') ? 'x' : undefined });
		await startWorker(context, { ...renderer, nodes: [harper.url], render, untilIdle: true }).done;
		for (const name of ['with', 'without']) assert.match((await harper.row(keyOf(name))).lastError, /statusCode/);
	});

	const SITE = {
		'/': [200, {}, '<body><script>document.body.append("by " + "script é")</script>'],
		'/device': [200, {}, (headers) => headers['user-agent']],
		'/zipped': [200, { 'content-encoding': 'gzip' }, gzipSync('<!-- <meta name=robots content=noindex> -->zipped')],
		'/data': [200, { 'content-type': 'application/json' }, '{"a":1}'],
		'/moved': [301, { location: '/' }, ''],
		'/away': [302, { location: '/' }, ''],
		'/gone': [404, {}, ''],
		'/hidden': [200, {}, '<META content="nofollow, NOINDEX" name="Robots">'],
		'/tagged': [200, { 'x-robots-tag': 'noindex' }, 'x'],
		'/broken': [500, {}, 'oops'],
		'/favicon.ico': [204, {}, ''],
	};
	const OUTCOMES = {
		'/': 'rendered',
		'/device': 'rendered',
		'/zipped': 'rendered',
		'/data': 'rendered',
		'/moved': 'moved',
		'/away': 'redirected',
		'/gone': 'non-indexable',
		'/hidden': 'non-indexable',
		'/tagged': 'non-indexable',
		'/broken': 'failed',
	};

	/** Returns the stored home page. */
	async function workThrough(context, pages, outcomes, flags) {
		const origin = await serveSite(context, pages);
		await scheduleDue(Object.keys(outcomes).map((path) => ({ url: origin + path, deviceType: 'mobile' })));
		const { code, stdout, stderr } = await run(['work', '--until-idle', '--json', ...flags], { user: renderer });
		const rows = await harper.rows();
		const seen = rows.map((row) => [row.cacheKey.slice(origin.length, -'|mobile'.length), row.lastOutcome]);
		assert.deepEqual(Object.fromEntries(seen), outcomes, stdout + stderr);
		assert.deepEqual([code, stdout.trim().split('\n').map(JSON.parse).at(-1).failed], [1, 1]);
		assert.match(await textOf(`${origin}/device`, 'mobile'), /Mobile/);
		assert.match(await textOf(`${origin}/zipped`, 'mobile'), /zipped/);
		assert.equal(await textOf(`${origin}/data`, 'mobile'), '{"a":1}');
		return textOf(`${origin}/`, 'mobile');
	}

	test('work fetches pages over HTTP', async (context) => {
		assert.equal(await workThrough(context, SITE, OUTCOMES, []), SITE['/'][2]);
	});

	/** Runs `work` on the site's home page, and returns what is then known of it. */
	async function fetchHome(context, pages) {
		const url = `${await serveSite(context, pages)}/`;
		await scheduleDue([{ url }]);
		await run(['work', '--until-idle'], { user: renderer });
		return { url, outcome: (await client.explain({ url })).lastOutcome, page: await client.page({ url }) };
	}

	test('work schedules a location in raw UTF-8 encoded once', async (context) => {
		const { url } = await fetchHome(context, {
			// Node writes a header's characters as single bytes, unless the body is text.
			'/': [301, { location: Buffer.from('/café').toString('latin1') }, Buffer.alloc(0)],
			'/caf%C3%A9': [200, {}, 'right'],
			'/caf%C3%83%C2%A9': [404, {}, ''],
		});
		const keys = (await harper.rows()).map(({ cacheKey }) => cacheKey);
		assert.deepEqual(keys.toSorted(), [`${url}caf%C3%A9|desktop`, `${url}|desktop`]);
	});

	for (const [what, rules] of [
		["another crawler's header", ['googlebot: nofollow', 'noindex']],
		['a date', 'unavailable_after: Fri, 25 Jun 2100 15:00:00 GMT, noindex'],
	]) {
		test(`work heeds noindex after ${what}`, async (context) => {
			const { outcome } = await fetchHome(context, { '/': [200, { 'x-robots-tag': rules }, 'hidden'] });
			assert.equal(outcome, 'non-indexable');
		});
	}

	test('work keeps the charset that a page names only in a meta tag', async (context) => {
		const html = '<meta charset="iso-8859-1">café';
		const { page } = await fetchHome(context, { '/': [200, { 'content-type': [] }, Buffer.from(html, 'latin1')] });
		const [, label] = page.headers.get('content-type').split('charset=');
		assert.equal(new TextDecoder(label).decode(await page.arrayBuffer()), html);
	});

	test('work takes a refresh with no delay for a redirect', async (context) => {
		const stub = '<meta http-equiv="refresh" content="0;url=/new">';
		const { outcome, page } = await fetchHome(context, { '/': [200, {}, stub] });
		assert.deepEqual([outcome, page?.status], ['redirected', undefined]);
	});

	test('work --browser runs their scripts', NEEDS_CHROMIUM, async (context) => {
		const pages = { ...SITE, '/leaves': [200, {}, '<script>location.replace("/device")</script>'] };
		const flags = ['--browser', '--no-sandbox', `--chromium-arg=${OFFLINE}`];
		assert.match(await workThrough(context, pages, { ...OUTCOMES, '/leaves': 'redirected' }, flags), /by script/);
	});

	test('work --browser renders a page only when an input has changed', NEEDS_CHROMIUM, async (context) => {
		await harper.setOptions({ maxRenderAge: '7d' });
		const script = `fetch('/opened'); fetch('/price').then((answer) => answer.text()).then(fill)`;
		const site = await serveFiles(context, { '/': { etag: true, body: shell(script) }, '/price': '10 EUR' });
		const url = `${site.origin}/`;
		/** Each turn has a worker of its own. Returns its line, its count of unchanged pages, and what followed. */
		async function turn() {
			site.log.length = 0;
			await scheduleDue([{ url, nextRenderTime: Date.now() }]);
			const flags = ['--until-idle', '--json', '--browser', '--no-sandbox', `--chromium-arg=${OFFLINE}`];
			const [line, summary] = (await run(['work', ...flags], { user: renderer })).stdout
				.trim()
				.split('\n')
				.map(JSON.parse);
			const stored = filledText({ content: await textOf(url) });
			return [line.outcome, summary.unchanged, site.requestsFor('/opened').length, stored];
		}

		assert.deepEqual(await turn(), ['rendered', 0, 1, '10 EUR']);
		site.pages['/price'] = '12 EUR';
		assert.deepEqual(await turn(), ['rendered', 0, 1, '12 EUR']);
		assert.equal((await client.explain({ url })).lastChange.input, `${site.origin}/price`);
		assert.deepEqual(await turn(), ['unchanged', 1, 0, '12 EUR']);
		site.pages['/price'] = { status: 500, body: 'Sorry' };
		assert.deepEqual(await turn(), ['failed', 0, 1, '12 EUR']);
	});

	test('work --handler runs a module, and on SIGTERM releases what it cannot finish', async () => {
		const handler = join(harper.root, 'handler.mjs');
		writeFileSync(
			handler,
			`export default ({ url }) => url.endsWith('quick') ? 'done' : new Promise(() => setInterval(() => {}, 9))`,
		);
		await scheduleDue([{ url: urlOf('quick') }, { url: urlOf('stuck') }]);
		const working = run(['work', '--handler', handler, '--grace', '100ms', '--mqtt', harper.process.mqttUrl], {
			user: renderer,
		});
		await until('the quick page', () => textOf(urlOf('quick')));
		working.child.kill('SIGTERM');
		const { code, stdout } = await working;
		assert.match(stdout, /1 completed, 0 failed, 0 stale, 1 released, 0 lost/);
		assert.equal(code, 0);
		const [job] = await harper.claimAll(1);
		assert.deepEqual([job.url, job.attempt], [urlOf('stuck'), 1]);
		await harper.report(job);
	});

	test('status, pause, resume, render-now and remove', async () => {
		assert.equal((await run(['pause', '--host', 'a.test'])).stdout, 'Paused: a.test on every node\n');
		const queued = await run(['render-now', urlOf('one'), 'nonsense', urlOf('two')]);
		assert.deepEqual([queued.code, queued.stdout], [1, '2 rows queued\n']);
		assert.match(queued.stderr, /page 2: .*"nonsense" is not an absolute/);
		assert.match((await run(['status'], { user: renderer })).stdout, /^due +2$/m);
		const removed = await run(['remove', urlOf('one'), urlOf('two'), urlOf('three'), '--json']);
		assert.deepEqual([removed.code, removed.stdout], [0, '{"removed":2}\n']);
		assert.deepEqual(JSON.parse((await run(['resume', '--host', 'a.test', '--json'])).stdout).pauses, []);
	});

	test('add-renderer can be given the password, and never replaces a user', async () => {
		const added = await addRenderer(['given', '--password-stdin'], { input: 'a secret\n' });
		assert.equal(added.stdout, 'Created the user given, with the role renderer\n');
		const again = await addRenderer(['given']);
		assert.deepEqual([again.code, again.stdout], [1, '']);
		assert.match(again.stderr, /already exists/);
		await harper.call('claim', {}, { user: { username: 'given', password: 'a secret' } });
	});

	test('a command that fails says why, and exits with 1', async () => {
		const cases = [
			[['pause'], /403: .*operatorRoles/],
			[['work'], /claim answered 401/, { ...renderer, password: 'wrong' }],
			[['work', '--handler', join(harper.root, 'none.js')], /none.js cannot be loaded/],
			[['work', '--chromium', join(harper.root, 'none')], /is not a program/],
			[['work', '--timeout', 'soon'], /"soon" is not a duration/],
		];
		for (const [args, cause, user = renderer] of cases) {
			const { code, stderr } = await run(args, { user });
			assert.match(stderr, cause);
			assert.equal(code, 1);
		}
	});
});
