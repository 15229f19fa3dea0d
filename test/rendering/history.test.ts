import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { runWorker } from '../../client/index.ts';
import { hashOfEndpoint } from '../../protocol/endpoints.ts';
import { openRenderer } from '../../renderer/open-renderer.ts';
import { crawl, TOKEN } from '../support/crawler.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { HOUR, range } from '../support/samples.ts';
import { until } from '../support/wait.ts';
import { cli, NEEDS_CHROMIUM, OFFLINE, serve } from './support.ts';

const routerOf = (build) => `// Build ${build}
	const show = (html) => (document.querySelector('main').innerHTML = html);
	const load = (path) => fetch(path).then((answer) => answer.json());
	const [, route, id] = location.pathname.split('/');
	if (route === '') history.replaceState(null, '', '/en/home');
	if (route === '' || route === 'en') show('<h1>Welcome</h1><p>We sell kettles.</p>');
	else if (route !== 'items' && route !== 'reviewed') show('<h1>Sorry</h1><p>There is no such page.</p>');
	else load('/api/items/' + id).then(({ name }) => show('<h1>' + name + '</h1><p>It boils water.</p>'));
	if (route === 'reviewed') load('/api/reviews').catch(() => {});`;

describe('a single-page site, with the browser and a real Harper', NEEDS_CHROMIUM, () => {
	const harper = useHarper();
	const [ends, stopper] = [[], new AbortController()];
	let origin;
	let build = 1;
	const get = (path) => crawl(harper, origin + path);
	const explain = (path) => harper.call(`explain?url=${encodeURIComponent(origin + path)}`);

	async function visit(paths) {
		const nextRenderTime = Date.now();
		await harper.schedule(paths.map((path) => ({ url: origin + path, nextRenderTime })));
		const hasEnded = (row) => row.lastEndedAt > nextRenderTime && row.nextRenderTime > Date.now();
		const areDone = async () => (await harper.rows()).filter(hasEnded).length >= paths.length;
		await until('the jobs', areDone, 240_000);
	}

	before(async () => {
		origin = await serve({ after: (end) => ends.push(end) }, ({ url }, response) => {
			const send = (type, body, status = 200) => response.writeHead(status, { 'content-type': type }).end(body);
			if (url === '/api/reviews') return send('text/plain', 'Down', 500);
			if (url.startsWith('/api/'))
				return send('application/json', JSON.stringify({ name: `Kettle ${Number(url.split('/').at(-1)) + 500}` }));
			if (url === `/app-${build}.js`) return send('text/javascript', routerOf(build));
			if (url === `/app-${build}.css`) return send('text/css', 'h1 { color: teal }');
			if (url.startsWith('/app-')) return send('text/plain', 'Gone', 404);
			const files = `<link rel="stylesheet" href="/app-${build}.css"><script defer src="/app-${build}.js"></script>`;
			return send('text/html', `<!doctype html><title>Shop</title>${files}<nav>Menu</nav><main></main>`);
		});
		const serving = { hosts: [new URL(origin).host], tokens: [TOKEN], missTimeout: '60s' };
		await harper.setOptions({ serving, maxRenderAge: '7d', canaries: true, maxAttempts: 1 });
		const { render, close } = await openRenderer({ browser: true, sandbox: false, chromiumArg: [OFFLINE] });
		const settings = { checks: true, history: true, concurrency: 2, graceMs: 0, signal: stopper.signal };
		const worker = runWorker({ ...ADMIN, nodes: [harper.url], render, ...settings });
		ends.unshift(() => worker, close);
	});
	after(async () => {
		stopper.abort();
		for (const end of ends) await end();
	});

	test("its router's redirect is a 302", async () => {
		const { status, headers } = await get('/');
		assert.deepEqual([status, headers.location], [302, `${origin}/en/home`]);
	});

	test('its "not found" view is a 404 that joins no schedule', async () => {
		await visit(['/en/home']);
		const { status, text } = await get('/wp-admin');
		assert.deepEqual([status, text.includes('There is no such page.')], [404, true]);
		await harper.refuses(404, /not scheduled/, `explain?url=${origin}/wp-admin`);
	});

	test('a page that lacks a widget fails with an account, and is partial once the widget is dead', async () => {
		const endpoint = `GET ${origin}/api/reviews`;
		await visit(['/reviewed/1']);
		const { stdout } = await cli(['explain', `${origin}/reviewed/1`, '--url', harper.url]);
		assert.match(stdout, /input +GET \S+\/api\/reviews +500/);
		assert.ok(stdout.includes(`{ match: "/reviewed/1", optional: ["${origin}/api/reviews*"] }`), stdout);
		const [{ state, ...run }] = (await harper.untilStatus('the endpoint', ({ endpoints }) => endpoints[0])).endpoints;
		assert.deepEqual([run.endpoint, state], [endpoint, 'failing']);

		const json = JSON.stringify({ ...run, brokenSince: Date.now() - HOUR + 1000 });
		const records = [{ id: `${run.host} ${hashOfEndpoint(endpoint)}`, json }];
		await harper.operation({ operation: 'update', database: 'render_sweep', table: 'EndpointFailure', records });
		await until('the partial page', async () => (await explain('/reviewed/1')).partial[0] === endpoint, 60_000);
		assert.match((await get('/reviewed/1')).text, /Kettle 501/);
		assert.equal((await harper.call('page_count?state=partial')).count, 1);
	});

	test('a deploy that renames its files renders only canaries, also after a crash', async () => {
		const paths = range(30).map((index) => `/items/${index}`);
		await visit(paths);
		build++;
		await visit(paths.slice(0, 2));
		await harper.untilStatus('the pass', ({ deploys }) => deploys[0]?.kinds[0].state === 'same');
		await harper.restart('SIGKILL');

		const old = [];
		for (const path of paths) if ((await explain(path)).checks.inputUrls.includes(`${origin}/app-1.js`)) old.push(path);
		assert.ok(old.length >= 4, `${old.length} pages are left`);
		await visit(old);
		for (const path of old) {
			const { lastOutcome, checks } = await explain(path);
			assert.deepEqual([lastOutcome, checks.inputUrls.includes(`${origin}/app-2.js`)], ['unchanged', true]);
			assert.match((await get(path)).text, /teal/);
		}
		const { endpoints } = await harper.untilStatus(
			'the count',
			({ deploys }) => deploys[0].rendersSaved === old.length,
		);
		assert.equal(endpoints[0].state, 'dead-for-new-pages');
		assert.equal((await explain('/reviewed/1')).account.atFault, `GET ${origin}/api/reviews`);
	});
});
