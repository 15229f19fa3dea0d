import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { accountSchema } from '../../protocol/account.ts';
import { endpointOf, hashOfEndpoint } from '../../protocol/endpoints.ts';
import { parseOptions } from '../../protocol/options.ts';
import { BROWSER, filledText, FOR_CRAWLERS, NEEDS_CHROMIUM, NEVER, serveFiles, shell, useRenderer } from './support.ts';

const OPEN = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' };
const STORY = 'This kettle boils a litre of water in a minute. '.repeat(20);
const load = (url, init = {}) =>
	`fetch('${url}', ${JSON.stringify(init)}).then((answer) => answer.ok ? answer.text() : 'Sorry').then(fill, () => fill('Sorry'));`;
const query = (body) => ({
	method: 'POST',
	headers: { 'content-type': 'application/json' },
	body: JSON.stringify(body),
});
/** A page that is not blank whatever its script does. */
const page = (script, head = '') =>
	`${shell(`fill('Reviews to come'); ${script}`, head)}<h1>Kettle</h1><p>${STORY}</p>`;
const history = (fields) => ({ history: { answering: [], dead: [], ...fields } });
const failureOf = (rendering) =>
	rendering.then(
		() => assert.fail('it was stored'),
		(error) => error.rendering ?? Promise.reject(error),
	);

describe('whether a render is whole', { ...NEEDS_CHROMIUM, concurrency: 4 }, () => {
	const render = useRenderer();
	const renderHastily = useRenderer({ ...BROWSER, timeoutMs: 6000 });

	test('a request that failed is a failed attempt that names it, whoever serves it', async (context) => {
		const other = await serveFiles(context, {
			'/api': { status: 503, headers: OPEN },
			'/tags': { headers: OPEN, body: 'Tags' },
			'/bare': { status: 429 },
		});
		const notFound = `document.head.insertAdjacentHTML('beforeend', '<meta name="prerender-status-code" content="404">');`;
		const xhr = `const call = new XMLHttpRequest(); call.open('GET', '/api'); call.onload = () => fill(call.status); call.send()`;
		const persisted = { operationName: 'Item', variables: {}, extensions: { persistedQuery: { sha256Hash: 'a' } } };
		const site = await serveFiles(context, {
			'/api': { status: 500 },
			'/empty': JSON.stringify({ data: null, errors: [{}] }),
			'/half': JSON.stringify({ data: { menu: 1, item: null }, errors: [{}] }),
			'/worker.js': `fetch('/api').then(({ ok }) => postMessage(ok))`,
			'/text.js': { headers: { 'content-type': 'text/plain' }, body: 'fill("Shoes")' },
		});
		for (const [body, cause] of [
			[page(load('/api')), /GET .*\/api answered 500; .* optional: \['http.*\/api\*'\]/],
			[page(load('/api') + notFound), /GET .*\/api answered 500/],
			[page(`fetch('/api').then(({ ok }) => ok || location.assign('/oops'))`), /GET .*\/api answered 500/],
			[page(load('/api', { method: 'POST', body: 'q=shoes' })), /POST .*\/api answered 500/],
			[page(xhr), /answered 500/],
			[page(`new Worker('/worker.js').onmessage = ({ data }) => fill(data)`), /api answered 500/],
			[page(load(`${other.origin}/tags`) + load(`${other.origin}/api`)), /api answered 503/],
			[page(load(`${other.origin}/bare`)), /bare answered 429/],
			[page(load('http://api.invalid/')), /failed with net::ERR_NAME_NOT_RESOLVED/],
			[page(load('/empty', query({ query: 'query Item { item }' }))), /empty#Item answered with GraphQL errors/],
			[page(load('/half?query={item}')), /half answered with GraphQL errors/],
			[page(load('/api', query(persisted))), /api#Item answered 500/],
			[
				page(`setTimeout(() => { ${load('/api')} }, 100)`, '<link rel="preload" as="fetch" href="/api" crossorigin>'),
				/api answered 500/,
			],
			[page(`new WebSocket('ws://127.0.0.1:1/live')`), /live failed with/],
			[page('', '<script defer src="/bundle.js"></script>'), /bundle.js answered 404/],
			[page('', `<script src="${other.origin}/bundle.js"></script>`), /bundle.js answered 404/],
			[page('', '<script type="module" src="/text.js"></script>'), /text.js was not run/],
			[shell(`fetch('/gone').then((answer) => answer.ok)`), /gone answered 404$/],
		]) {
			site.pages['/'] = body;
			await assert.rejects(render(site.origin), cause, body.slice(0, 400));
		}
	});

	test('beacons, known services, a 4xx for data, a lost style sheet and a failure that was made good leave it whole', async (context) => {
		const mirror = await serveFiles(context, { '/menu': { headers: OPEN, body: 'Menu' } });
		let tries = 0;
		const script = `
			navigator.sendBeacon('/b');
			fetch('/b', { method: 'POST' });
			fetch('/hang').catch(() => {});
			fetch('/b?view', { method: 'POST', keepalive: true }).then((answer) => answer.text());
			fetch('/b?log', { method: 'POST', body: JSON.stringify({ event: 'view', url: location.href }) }).then((answer) => answer.text());
			fetch('/api/1/envelope/?sentry_key=a', { method: 'POST' }).then((answer) => answer.text());
			fetch('/next', { headers: { purpose: 'prefetch' } }).then((answer) => answer.text(), () => {});
			fetch('/me').then((answer) => answer.ok);
			fetch('/menu').then((answer) => answer.ok || fetch('${mirror.origin}/menu').then((other) => other.text()));
			fetch('/some?query={a}').then((answer) => answer.json());
			(async () => { let answer; do answer = await fetch('/api'); while (!answer.ok); fill(await answer.text()); })();`;
		const broken = Object.fromEntries(
			['/b', '/api/1/envelope/', '/next', '/menu', '/a.css'].map((path) => [path, { status: 500 }]),
		);
		const { origin } = await serveFiles(context, {
			'/': page(
				script,
				`<link rel="stylesheet" href="/a.css"><svg><use href="/b#a"/><use href="${mirror.origin}/b#a"/></svg>`,
			),
			...broken,
			'/hang': NEVER,
			'/me': { status: 401, headers: { 'cache-control': 'no-store', 'content-length': 2 }, body: 'No' },
			'/some': JSON.stringify({ data: { a: { b: null } }, errors: [{}] }),
			'/api': () => (tries++ ? 'Shoes' : { status: 502 }),
		});
		assert.equal(filledText(await render(origin)), 'Shoes');
	});

	test('a 401 or 403 fails only where the endpoint used to answer, and never makes it dead', async (context) => {
		const { origin } = await serveFiles(context, { '/': page(load('/api/7')), '/api/7': { status: 403 } });
		const endpoint = `GET ${origin}/api/*`;
		assert.equal(filledText(await render(origin, history({}))), 'Sorry');
		const { endpoints } = await failureOf(render(origin, history({ answering: [hashOfEndpoint(endpoint)] })));
		assert.deepEqual(endpoints.failed, [{ endpoint, isRefusal: true }]);
	});

	test('a style sheet that used to come is missed, also under a new hash', async (context) => {
		const linking = (file) => page('', `<link rel="stylesheet" href="${file}">`);
		const site = await serveFiles(context, { '/': linking('/main-a1b2c3d4.css'), '/main-a1b2c3d4.css': 'p {}' });
		const { endpoints } = await render(site.origin);
		site.pages['/'] = linking('/main-BxYzAbCd.css');
		await assert.rejects(render(site.origin, history({ answering: endpoints.answered })), /AbCd.css answered 404/);
	});

	test('an uncaught error fails a page that has lost what its scripts drew', async (context) => {
		const site = await serveFiles(context, { '/': page(`fill('Five stars from forty happy owners, and counting')`) });
		const again = async ({ drawing }, script) => {
			site.pages['/'] = page(script);
			return render(site.origin, history({ drawing }));
		};
		const good = await render(site.origin);
		await assert.rejects(again(good, 'null.price'), /lost what its scripts drew.*price/);
		const noisy = await again(good, `fill('Five stars from fifty happy owners'); gtag()`);
		assert.equal(filledText(await again(noisy, `fill('None'); gtag()`)), 'None');
	});

	test('a request that never answers is named, in an account that holds no secret', async (context) => {
		const script = `${load('/api/aaaaaaaaaaaa1111111111112222/price?token=secret')} throw new Error('at ' + location.origin + '/x?key=secret')`;
		const site = await serveFiles(context, { '/': page(script), '/api/aaaaaaaaaaaa1111111111112222/price': NEVER });
		const failure = await failureOf(renderHastily(site.origin));
		assert.match(failure.error, /GET .*\/api\/\*\/price gave no answer in time/);
		assert.deepEqual(accountSchema.parse(failure.account).remedy, {
			field: 'optional',
			pattern: `${site.origin}/api/*/price*`,
		});
		assert.doesNotMatch(JSON.stringify(failure), /secret|aaaa/);
	});

	test('a rule can call a request or a GraphQL operation optional, and its answering is a change', async (context) => {
		const script =
			load('/graphql', query({ query: 'query Reviews { reviews }' })) +
			`fetch('/offers').then((answer) => answer.text())`;
		const site = await serveFiles(context, {
			'/': page(script),
			'/graphql': { status: 500 },
			'/offers': { status: 500 },
		});
		const [{ optional }] = parseOptions({ rules: [{ match: '/*', optional: ['Reviews', '/offers*'] }] }).rules;
		await assert.rejects(
			render(site.origin, { render: { optional: ['/offers*', '*#Other'] } }),
			/#Reviews answered 500/,
		);
		const { record, partial } = await render(site.origin, { render: { optional }, check: {} });
		const again = () => render(site.origin, { render: { optional }, check: { record } });
		assert.deepEqual([partial, (await again()).outcome], [undefined, 'unchanged']);
		site.pages['/graphql'] = 'Five stars';
		assert.equal(filledText(await again()), 'Five stars');
	});

	for (const [how, answer] of [
		['fails', { status: 500 }],
		['hangs', NEVER],
	]) {
		test(`a dead widget that ${how} leaves the page partial, and neither blocks nor freezes it`, async (context) => {
			const script = `Promise.all([fetch('/price').then((answer) => answer.text()), fetch('/reviews').then((answer) => answer.json()).catch(() => 0)]).then(([price]) => fill(price))`;
			const site = await serveFiles(context, {
				'/kettle': page(script, '<script src="/widget.js"></script>'),
				'/price': 'Ten',
				'/reviews': answer,
				'/widget.js': answer,
			});
			const dead = [`GET ${site.origin}/widget.js`, `GET ${site.origin}/reviews`];
			const look = (check) =>
				render(`${site.origin}/kettle`, { ...history({ dead, textLength: STORY.length }), check });
			const first = await look({});
			assert.deepEqual([filledText(first), first.partial, first.account.atFault], ['Ten', dead, dead[0]]);
			assert.equal((await look({ record: first.record })).outcome, 'unchanged');
			Object.assign(site.pages, { '/price': 'Nine', '/reviews': '1', '/widget.js': '1' });
			const mended = await look({ record: first.record });
			assert.deepEqual([filledText(mended), mended.partial], ['Nine', undefined]);
		});
	}

	test('a dead endpoint excuses no page that has lost most of its text, or has none of its own', async (context) => {
		const app = `${shell(`fetch('/api' + location.pathname).then((answer) => answer.json()).catch(() => fill('Something went wrong'))`)}<footer>${STORY}</footer>`;
		const site = await serveFiles(
			context,
			new Proxy({}, { get: (_, path) => (path.startsWith('/api') ? { status: 500 } : app) }),
		);
		const dead = [`GET ${site.origin}/api/items/*`];
		await assert.rejects(render(`${site.origin}/items/kettle`, history({ dead })), /no text of its own/);
		await assert.rejects(
			render(`${site.origin}/items/kettle`, history({ dead, textLength: 5000 })),
			/lost most of its text/,
		);
	});

	test('a page that only crawlers asked for, and that shows what a made-up path does, is a soft 404', async (context) => {
		let router = `({ '/': 'Home', '/about': 'About us', '/new': 'News' })[location.pathname] ?? 'No page at ' + location.pathname`;
		const site = await serveFiles(context, new Proxy({}, { get: () => shell(`fill(${router})`) }));
		let devices = 0;
		const statusOf = async (path, named) => {
			const namedPages = named.map((one) => site.origin + one);
			const fields = { ...FOR_CRAWLERS, ...history({ namedPages }), deviceType: `probed apart ${devices}` };
			const { statusCode, reason, content } = await render(site.origin + path, fields);
			return [statusCode, reason, filledText({ content })].filter(Boolean).join(' ');
		};
		assert.equal(await statusOf('/junk/x', ['/about']), '404 soft-404 No page at /junk/x');
		assert.equal(await statusOf('/new', ['/about']), '200 News');
		assert.equal(await statusOf('/junk', []), '200 No page at /junk');
		[router, devices] = [`location.pathname === '/about' ? 'About us' : 'Home'`, 1];
		assert.equal(await statusOf('/', ['/about']), '200 Home');
		assert.equal(await statusOf('/junk', ['/']), '200 Home');
		assert.equal(await statusOf('/junk', ['/', '/about']), '404 soft-404 Home');
	});

	test('a well-known consent dialog is not stored', async (context) => {
		const dialogs = '<div id="klaro"><p>We use cookies</div><div class="a cc-window">We use cookies</div>';
		const { content } = await render((await serveFiles(context, { '/': page('') + dialogs })).origin);
		assert.doesNotMatch(content, /cookies/);
	});
});

test("an endpoint's ids are masked, and its version and name are not", () => {
	const pathOf = (path) =>
		endpointOf('GET', new URL(`http://a.test${path}?q=1`), new URL('http://b.test/shop/red-kettle')).slice(17);
	assert.deepEqual(
		[
			'/v2/items/42/reviews',
			'/items/red-kettle.json',
			'/u/0b7e4f6a-1111-4222-8333-944444444444',
			'/js/app-Bx3kQ9aZ.js',
			'/js/widget.js',
		].map(pathOf),
		['/v2/items/*/reviews', '/items/*.json', '/u/*', '/js/app-*.js', '/js/widget.js'],
	);
});
