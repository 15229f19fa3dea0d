import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { serve } from '../rendering/support.ts';
import { BROWSER, filledText, NEEDS_CHROMIUM, NEVER, serveFiles, shell, useRenderer } from './support.ts';

const load = (url, init = '{}') =>
	`fetch('${url}', ${init}).then((answer) => answer.ok ? answer.text() : 'Sorry').then(fill, () => fill('Sorry'));`;
const OPEN = { 'access-control-allow-origin': '*' };

/** A WebSocket server that says "Late" after a second. */
async function serveSocket(context) {
	const server = createServer().on('upgrade', ({ headers }, socket) => {
		const accept = createHash('sha1')
			.update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
			.digest('base64');
		socket
			.on('error', () => {})
			.write(`HTTP/1.1 101 OK\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: ${accept}\r\n\r\n`);
		setTimeout(() => socket.write('\x81\x04Late', 'latin1'), 1000);
		context.after(() => socket.destroy());
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	context.after(() => void server.close());
	return `ws://127.0.0.1:${server.address().port}`;
}

// These mostly wait, so several run at once.
describe('when the browser takes a page', { ...NEEDS_CHROMIUM, concurrency: 6 }, () => {
	const render = useRenderer();
	const renderHastily = useRenderer({ ...BROWSER, timeoutMs: 4000 });
	const renderShell = async (context, script, others, fields) =>
		filledText(await render((await serveFiles(context, { '/': shell(script), ...others })).origin, fields));

	test('data that takes seven seconds is waited for', async (context) => {
		assert.equal(await renderShell(context, load('/api'), { '/api': { body: 'Shoes', delayMs: 7000 } }), 'Shoes');
	});

	for (const [awaited, script, fields] of [
		['window.prerenderReady', 'prerenderReady = false'],
		["the rule's waitFor selector", 'fill("Shoes")', { render: { waitFor: 'h1' } }],
	]) {
		test(`a page that waits for ${awaited} for ever fails`, async (context) => {
			const { origin } = await serveFiles(context, { '/': shell(script), '/api': NEVER });
			await assert.rejects(renderHastily(origin, fields), { message: new RegExp(`timed out .* ${awaited}`) });
		});
	}

	test('a poll and a long poll do not keep a page from rest', async (context) => {
		const script = `fill('Shoes');
			setInterval(() => fetch('/stock?t=' + Date.now()).then((answer) => answer.text()), 2000);
			(async () => { for (let cursor = 0; ; cursor++) await (await fetch('/events?after=' + cursor)).text(); })();`;
		const events = ({ search }) => (search === '?after=2' ? NEVER() : 'Nothing new');
		assert.equal(await renderShell(context, script, { '/stock': '3', '/events': events }), 'Shoes');
	});

	test('a tracker that never answers holds neither the parser nor the load event', async (context) => {
		const page = shell(`onload = () => fill('Shoes')`, '<script src="/matomo.js"></script>');
		assert.equal(await renderShell(context, '', { '/': page, '/matomo.js': NEVER }), 'Shoes');
	});

	test('prerenderReady and waitFor are waited for, past the usual 15 s', async (context) => {
		const ready = `prerenderReady = false; fill('Spinner'); setTimeout(() => (fill('Shoes'), prerenderReady = true), 40_000)`;
		const selector = `fill('Spinner'); setTimeout(() => (app.innerHTML = '<h1>Shoes</h1>'), 40_000)`;
		const texts = [renderShell(context, ready), renderShell(context, selector, {}, { render: { waitFor: 'h1' } })];
		assert.deepEqual(await Promise.all(texts), ['Shoes', '<h1>Shoes</h1>']);
	});

	const sleep = 'await new Promise((resolve) => setTimeout(resolve, 600));';
	for (const [source, script] of Object.entries({
		'a timer': () => `setTimeout(fill, 1500, 'Late')`,
		'several sleeps': () => `(async () => { ${sleep.repeat(3)} fill('Late') })()`,
		'a fetch that starts late': () => `setTimeout(() => { ${load('/api')} }, 800)`,
		'a WebSocket': async (context) =>
			`new WebSocket('${await serveSocket(context)}').onmessage = ({ data }) => fill(data)`,
		'a web worker': () => `new Worker('/worker.js').onmessage = ({ data }) => fill(data)`,
	})) {
		test(`content from ${source} is waited for`, async (context) => {
			const others = { '/api': 'Late', '/worker.js': 'setTimeout(() => postMessage("Late"), 500)' };
			assert.equal(await renderShell(context, `fill('Spinner'); ${await script(context)}`, others), 'Late');
		});
	}

	test('the clock runs for about 15 s, whatever keeps moving, and in far less real time', async (context) => {
		const late = `fill('Spinner'); setTimeout(fill, 14_000, 'Late'); setTimeout(fill, 20_000, 'Too late');`;
		const moving = `setInterval(() => (document.title = Date.now()), 250);
			(function tick() { document.querySelector('nav').textContent = Date.now(); setTimeout(() => tick(), 500); })();
			(function spin(time) { app.style.rotate = time + 'deg'; requestAnimationFrame(spin); })(0);
			(function again() { app.animate({ opacity: [0, 1] }, 300).onfinish = again; })();
			(async () => { for (;;) await new Promise((resolve) => setTimeout(resolve)); })();
			setTimeout(() => location.reload(), 10_000);`;
		for (const script of [late, late + moving]) {
			const { origin } = await serveFiles(context, { '/': shell(script) });
			assert.match((await render(origin)).content, /id="app"[^>]*>Late</);
		}
	});

	test('the clock stands still while a request is out, so no timeout of the page ends it', async (context) => {
		const script = `setTimeout(() => app.textContent === 'Shoes' || (fill = () => {}), 200);
			${load('/api', '{ signal: AbortSignal.timeout(300) }')}`;
		assert.equal(await renderShell(context, script, { '/api': { body: 'Shoes', delayMs: 900 } }), 'Shoes');
	});

	for (const [what, script, expected] of [
		[
			'is busy for six seconds',
			`setTimeout(() => { for (const end = Date.now() + 6000; Date.now() < end; ); ${load('/api')} })`,
		],
		[
			'works in slices',
			`const { port1, port2 } = new MessageChannel(); let left = 3000;
			port1.onmessage = () => { if (--left) port2.postMessage(0); else ${load('/api')} }; port2.postMessage(0);`,
		],
		['waits for a font', `new FontFace('A', 'url(/a.woff2)').load().catch(() => fill('Shoes'))`],
		[
			'waits for a frame',
			`setTimeout(() => document.body.append(Object.assign(document.createElement('iframe'), { src: '/frame' })), 100); onmessage = ({ data }) => fill(data)`,
		],
		['imports a module late', `setTimeout(() => import('/late.js').then(({ text }) => fill(text)), 3000)`],
		[
			'waits for the browser',
			`crypto.subtle.digest('SHA-256', new Uint8Array(3e7)).then(() => new Blob(['Shoes']).text()).then(fill)`,
		],
		[
			'waits for a transition',
			`const { style } = document.body; style.transition = 'opacity 8s'; app.offsetTop; style.opacity = 0.5; ontransitionend = () => fill('Shoes')`,
		],
		[
			'hears once of each end of an animation',
			`const [animation, ends] = [app.animate({ opacity: 0.5 }, 3000), []];
			animation.finished.then(() => ends.push('promise'));
			animation.onfinish = ({ currentTime }) => {
				fill(ends.push(currentTime) && ends.join());
				if (ends.length === 2) animation.reverse();
				if (ends.length === 3) setTimeout(() => (animation.reverse(), animation.finish()), 500);
			}`,
			'promise,3000,0,3000',
		],
		[
			'shows its data in a view transition',
			`fetch('/api').then((answer) => answer.text()).then((text) => document.startViewTransition(() => fill(text)))`,
		],
		[
			'waits for a timer within a view transition',
			`const update = () => new Promise((resolve) => setTimeout(resolve, 500)).then(() => fill('Shoe'));
			document.startViewTransition(update).ready.then(() => app.append('s'))`,
		],
		[
			'waits for a scroll event',
			`const nav = document.querySelector('nav'); nav.style.cssText = 'overflow: auto; height: 1px';
			nav.onscroll = () => fill('Shoes'); setTimeout(() => nav.scrollTo(0, 5), 100)`,
		],
		...['paint', 'largest-contentful-paint'].map((type) => [
			`waits for an entry of ${type}`,
			`new PerformanceObserver(() => setTimeout(fill, 1000, 'Shoes')).observe({ type: '${type}', buffered: true });
			setInterval(() => {}, 1000)`,
		]),
		[
			'waits for pictures, sounds and devices',
			`const canvas = Object.assign(document.createElement('canvas'), { width: 2000, height: 2000 });
			new Promise((resolve) => canvas.toBlob(resolve)).then(createImageBitmap)
				.then(() => new OfflineAudioContext(1, 2e6, 44_100).startRendering())
				.then(() => navigator.mediaDevices.enumerateDevices()).then(() => fill('Shoes'))`,
		],
		...Object.entries({
			'gets its address later': `document.body.appendChild(iframe); setTimeout(() => (iframe.src = '/frame'), 100)`,
			'comes within other markup': `document.body.insertAdjacentHTML('beforeend', '<p><iframe src="/frame"></iframe></p>')`,
			'is hidden, and takes its time': `document.body.append(Object.assign(iframe, { src: '/sign-in', hidden: true }))`,
		}).map(([how, add]) => [
			`waits for a frame that ${how}`,
			`const iframe = document.createElement('iframe'); setTimeout(() => { ${add} }, 100); onmessage = ({ data }) => fill(data)`,
		]),
		[
			'scrolls smoothly',
			`document.body.style.height = '5000px'; onscroll = () => scrollY === 77 && fill('Shoes');
			setTimeout(() => scrollTo({ top: 77, behavior: 'smooth' }), 10_000)`,
		],
		...['document.timeline.currentTime', `new Event('a').timeStamp`].map((now) => [
			`takes the time from ${now}`,
			`const end = ${now} + 5000; (function wait() { if (${now} > end) fill('Shoes'); else setTimeout(wait, 100); })()`,
		]),
		['draws a skeleton in the next frame', `requestAnimationFrame(() => fill('Skeleton')); ${load('/api')}`],
		[
			'counts up by the time',
			`const start = performance.now();
			(function count(now) { fill(Math.round(Math.min(1, (now - start) / 2500) * 1200)); if (now - start < 2500) requestAnimationFrame(count); })(start)`,
			'1200',
		],
		[
			'counts up by the frame',
			`let count = 0; (function step() { fill(++count); if (count < 400) requestAnimationFrame(step); })()`,
			'400',
		],
	]) {
		test(`a page that ${what} is taken at its end`, async (context) => {
			const others = {
				'/api': 'Shoes',
				'/frame': { body: '<script>parent.postMessage("Shoes")</script>', delayMs: 300 },
				'/sign-in': `<script>setTimeout(async () => parent.postMessage(await (await fetch('/api')).text()), 200)</script>`,
				'/late.js': { body: 'export const text = "Shoes"', delayMs: 300 },
			};
			assert.equal(await renderShell(context, `fill('Spinner'); ${script}`, others), expected ?? 'Shoes');
		});
	}

	test('an endless animation starts, also while many tabs make frames late', async (context) => {
		const script = `fill('Spinner'); onanimationstart = () => fill('Shoes');
			document.head.insertAdjacentHTML('beforeend', '<style>@keyframes a { to { opacity: 0.9 } }</style>');
			setTimeout(() => (document.body.style.animation = 'a 1s infinite'), 100)`;
		const { origin } = await serveFiles(context, { '/': shell(script) });
		const texts = new Set();
		const tabs = Array.from({ length: 6 }, async () => {
			for (let left = 5; left > 0; left--) texts.add(filledText(await render(origin)));
		});
		await Promise.all(tabs);
		assert.deepEqual([...texts], ['Shoes']);
	});

	test('a navigation that a router intercepts is not waited for', async (context) => {
		const handler = `() => { ${load('/api', '{ method: "POST" }')} }`;
		const script = `navigation.onnavigate = (event) => event.intercept({ handler: ${handler} }); navigation.navigate('?page=1')`;
		const { origin } = await serveFiles(context, { '/': shell(script), '/api': 'Shoes' });
		// The POST keeps the page from being checked, so its result has an account.
		const page = await render(origin, { check: {} });
		assert.equal(filledText(page), 'Shoes');
		assert.doesNotMatch(JSON.stringify(page.account.waits), /another page/);
	});

	test('a fade-in is stored at its end', async (context) => {
		const script = `fill('Shoes'); app.style.opacity = 0.001; app.animate({ opacity: 1 }, { duration: 4000, fill: 'forwards' })`;
		const { content } = await render((await serveFiles(context, { '/': shell(script) })).origin);
		assert.match(content, /<div id="app" style="opacity: 1;">/);
	});

	test('prerenderReady stops the clock', async (context) => {
		const script = `prerenderReady = false; setTimeout(() => (fill('Ready'), prerenderReady = true), 1000); setTimeout(fill, 3000, 'Later')`;
		assert.equal(await renderShell(context, script), 'Ready');
	});

	test('an answer that is held open stalls nothing, with checks on or off, and a slow one is read', async (context) => {
		const api = await serve(context, ({ url }, response) => {
			response.writeHead(200, { ...OPEN, 'content-type': 'application/json' }).write('Sho');
			if (url === '/slow') setTimeout(() => response.end('es'), 2000);
		});
		const held = `const call = new XMLHttpRequest(); call.open('GET', '${api}/held'); call.onprogress = () => fill(call.responseText); call.send()`;
		const site = await serveFiles(context, {
			'/held': shell(held),
			'/slow': shell(held.replace('/held', '/slow').replace('onprogress', 'onload')),
		});
		const pages = await Promise.all([
			render(`${site.origin}/held`),
			render(`${site.origin}/held`, { check: {} }),
			render(`${site.origin}/slow`, { check: {} }),
		]);
		assert.deepEqual(
			pages.map((page) => [filledText(page), page.uncheckable, page.record?.inputs.length]),
			[
				['Sho', undefined, undefined],
				['Sho', 'stream', undefined],
				['Shoes', undefined, 2],
			],
		);
	});

	test('a page that asks for the size of an image is told', async (context) => {
		const picture = {
			headers: { 'content-type': 'image/svg+xml' },
			body: '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="480"/>',
		};
		const script = `const image = new Image(); image.onload = () => fill(image.naturalWidth + ' by ' + image.height); image.src = '/a.svg'`;
		assert.equal(await renderShell(context, script, { '/a.svg': picture }), '640 by 480');
	});
});
