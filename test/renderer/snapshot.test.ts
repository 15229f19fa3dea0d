import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { findChromium } from '../../renderer/browser/find-chromium.ts';
import {
	BROWSER,
	bundle,
	filledText,
	FOR_CRAWLERS,
	NEEDS_CHROMIUM,
	open,
	serveFiles,
	shell,
	useRenderer,
} from './support.ts';

describe('what the browser stores', NEEDS_CHROMIUM, () => {
	const render = useRenderer();
	const renderPage = async (context, page, fields, others) =>
		render(`${(await serveFiles(context, { '/a': page, ...others })).origin}/a`, fields);

	/** Shows a stored page, which has no script of its own, and evaluates an expression in it. */
	async function readStored(context, { content }, expression) {
		assert.doesNotMatch(content, /<script/);
		const probe = `<script>document.title = JSON.stringify(${expression})</script>`;
		return JSON.parse(/<title>(.*?)<\/title>/.exec((await renderPage(context, `\ufeff${content}${probe}`)).content)[1]);
	}
	const colourOf = (selector) => `getComputedStyle(document.querySelector('${selector}')).color`;

	async function renderApp(context, source) {
		const page =
			'<!doctype html><title>Shop</title><div id="root"></div><p id="outside">x</p><script src="/app.js"></script>';
		return renderPage(context, page, FOR_CRAWLERS, {
			'/app.js': await bundle(source),
			'/item.json': '{"name":"Café <b>"}',
		});
	}

	test("a file that is no HTML is the origin's bytes", async (context) => {
		const files = [
			[{ 'content-type': 'application/pdf' }, Buffer.from('%PDF-1.4\n\xff\x00\xfe', 'latin1')],
			[{ 'content-type': 'application/zip' }, gzipSync('x')],
			[{ 'content-type': 'text/plain; charset=iso-8859-1' }, Buffer.from('café', 'latin1')],
			[{ 'content-type': 'text/html', 'content-disposition': 'attachment' }, Buffer.from('<p>saved')],
		];
		for (const [headers, body] of files) {
			const page = await renderPage(context, { headers, body });
			assert.deepEqual([page.content, page.headers['content-type']], [body, headers['content-type']]);
		}
	});

	test('HTML in another charset is stored as UTF-8, and says so', async (context) => {
		const { content } = await renderPage(context, { body: Buffer.from('<meta charset="latin1"><p>café', 'latin1') });
		assert.match(content, /<meta charset="utf-8">.*<p>café/);
	});

	test('React, with styles from Emotion', async (context) => {
		const page = await renderApp(
			context,
			`import styled from '@emotion/styled';
			import { Suspense, use } from 'react';
			import { createRoot } from 'react-dom/client';
			const Name = styled.h1({ color: 'rgb(1, 2, 3)' });
			const item = fetch('/item.json').then((answer) => answer.json());
			const Item = () => <Name>{use(item).name}</Name>;
			createRoot(document.getElementById('root')).render(<Suspense fallback="A spinner"><Item /></Suspense>);`,
		);
		const seen = await readStored(context, page, `[root.innerText.length, ${colourOf('h1')}]`);
		assert.deepEqual(seen, ['Café <b>'.length, 'rgb(1, 2, 3)']);
		assert.match(page.content, />Café &lt;b&gt;<\/h1>/);
	});

	test('Vue, with a form that it fills', async (context) => {
		const page = await renderApp(
			context,
			`import { createApp } from 'vue/dist/vue.esm-browser.prod.js';
			createApp({
				data: () => ({ name: '', size: 'S', isGift: false }),
				async mounted() {
					Object.assign(this, await (await fetch('/item.json')).json(), { size: 'M', isGift: true });
				},
				template: \`<input id="a" v-model="name"><textarea id="b" v-model="size" /><input id="c" type="checkbox" v-model="isGift">
					<select id="d" v-model="size"><option>S</option><option>M</option></select>Order\`,
			}).mount('#root');`,
		);
		assert.deepEqual(await readStored(context, page, '[a.value.length, b.value, c.checked, d.value]'), [
			8,
			'M',
			true,
			'M',
		]);
	});

	test('Lit, with nested shadow roots, slots and styles that stay inside', async (context) => {
		const page = await renderApp(
			context,
			`import { LitElement, css, html } from 'lit';
			customElements.define('shop-card', class extends LitElement {
				static styles = css\`:host { color: rgb(4, 5, 6) } p { color: rgb(7, 8, 9) } ::slotted(i) { color: rgb(9, 9, 9) }\`;
				render() { return html\`<p>Before</p><slot></slot><slot name="empty">Fallback</slot>\`; }
			});
			customElements.define('shop-list', class extends LitElement {
				render() { return html\`<shop-card><i>Slotted</i><u slot="none">Unseen</u></shop-card>\`; }
			});
			root.append(document.createElement('shop-list'));`,
		);
		const colours = ['shop-card', 'shop-card p', 'i', '#outside'].map(colourOf);
		assert.deepEqual(await readStored(context, page, `[root.textContent, ${colours}]`), [
			'BeforeSlottedFallback',
			'rgb(4, 5, 6)',
			'rgb(7, 8, 9)',
			'rgb(9, 9, 9)',
			'rgb(0, 0, 0)',
		]);
	});

	test('rules that are inserted, adopted or in a blob are written out', async (context) => {
		const script = `
			document.querySelector('style').sheet.insertRule('nav { color: rgb(1, 1, 1); content: "</sty' + 'le><hr>" }');
			const adopted = new CSSStyleSheet();
			adopted.replaceSync('#app { color: rgb(2, 2, 2) }');
			document.adoptedStyleSheets = [adopted];
			const href = URL.createObjectURL(new Blob(['body { color: rgb(3, 3, 3) }'], { type: 'text/css' }));
			document.head.append(Object.assign(document.createElement('link'), { rel: 'stylesheet', href }));
			fill('Shoes');`;
		const page = await renderPage(context, shell(script, '<style>html { color: rgb(4, 4, 4) }</style>'), FOR_CRAWLERS);
		assert.doesNotMatch(page.content, /blob:/);
		const seen = await readStored(
			context,
			page,
			`[${['nav', '#app', 'body', 'html'].map(colourOf)}, document.querySelector('hr')]`,
		);
		assert.deepEqual(seen, [...[1, 2, 3, 4].map((level) => `rgb(${level}, ${level}, ${level})`), null]);
	});

	test('content far down the page is loaded, and no image is fetched', async (context) => {
		const site = await serveFiles(context, {
			'/': `<div style="height: 2500px">Top</div><p id="seen"></p><img id="photo"><p id="gallery"></p>
				<div style="height: 900px"></div><script>
				new IntersectionObserver(([{ isIntersecting }]) => {
					if (isIntersecting) [seen.textContent, photo.src] = ['Reviews', '/photo.png'];
				}).observe(photo);
				photo.onerror = () => (photo.src = '/missing.png');
				Object.assign(new Image(), { src: '/large.png' }).onload = () => (gallery.textContent = 'Gallery');</script>`,
			'/scroll': `<div style="height: 4000px">Top</div><script>
				addEventListener('scroll', () => scrollY > 2000 && (document.title = 'Scrolled'));</script>`,
		});
		assert.match(
			(await render(site.origin)).content,
			/<p id="seen">Reviews<\/p><img id="photo" src="\/photo.png"><p id="gallery">Gallery/,
		);
		assert.match((await render(`${site.origin}/scroll`)).content, /<title>Scrolled/);
		assert.deepEqual(
			site.log.map(({ path }) => path),
			['/', '/scroll'],
		);
	});

	test('for crawlers, scripts go and data stays; a rule cuts a banner', async (context) => {
		const head = `<script type="application/ld+json">{"a":"<b>"}</script><script type="module"></script>
			<aside class="cookies">Accept</aside>`;
		const page = shell('fill("Shoes")', head);
		const { content } = await renderPage(context, page, { render: { forCrawlers: true, remove: ['.cookies'] } });
		assert.deepEqual(content.match(/<script.*?<\/script>/gs), [
			'<script type="application/ld+json">{"a":"<b>"}</script>',
		]);
		assert.match(content, /^<!DOCTYPE html>/);
		assert.doesNotMatch(content, /Accept/);
		for (const fields of [{}, { render: { forCrawlers: true, keepScripts: true } }]) {
			assert.match((await renderPage(context, page, fields)).content, /fill\("Shoes"\)/);
		}
		await assert.rejects(renderPage(context, page, { render: { remove: ['a['] } }), /'a\[' is not a valid selector/);
	});

	test('a page may use the names of built-ins for its own things', async (context) => {
		const script = `function Text() {} class Element {} const Map = 1, URL = '/'; fill('Shoes');`;
		const { content } = await renderPage(context, shell(script, '<form id="order"><input name="attributes"></form>'));
		assert.match(content, /<form id="order">.*<div id="app">Shoes/s);
	});

	async function assertDrawnForDevices(context, renderIn) {
		const script = `requestAnimationFrame(() => fill([innerWidth, outerWidth, screen.width, innerHeight]))`;
		const site = await serveFiles(context, {
			'/': shell(script, '<meta name="viewport" content="width=device-width">'),
		});
		assert.equal(filledText(await renderIn(site.origin)), '1366,1366,1366,900');
		assert.equal(filledText(await renderIn(site.origin, { deviceType: 'mobile' })), '412,412,412,915');
	}

	test('a page finds the Chrome that it runs in, and a check asks as the same', async (context) => {
		const site = await serveFiles(context, {
			'/': shell("fill(navigator.userAgentData.brands.find(({ brand }) => brand === 'Google Chrome').version)"),
		});
		const page = await render(site.origin, { check: {} });
		const { outcome } = await render(site.origin, { check: { record: page.record } });
		const [ofBrowser, ofCheck] = site.log.map(({ headers }) => headers['user-agent']);
		assert.match(ofBrowser, /\(KHTML, like Gecko\) Chrome\/\d{3}\.0\.0\.0 Safari\/537\.36 harper-render-sweep$/);
		assert.ok(ofBrowser.includes(`/${filledText(page)}.`));
		assert.deepEqual([outcome, ofCheck], ['unchanged', ofBrowser]);
	});

	test('a page is drawn for its device', (context) => assertDrawnForDevices(context, render));

	const chromium = findChromium('chromium') ?? findChromium('google-chrome');
	test(
		'a page is drawn for its device in a full Chromium too',
		{ skip: !chromium && 'there is none' },
		async (context) => assertDrawnForDevices(context, await open(context, { ...BROWSER, chromium })),
	);

	test('a file past the size limit is a failed attempt', async (context) => {
		const huge = { headers: { 'content-length': 2 ** 30 }, body: 'x'.repeat(4096) };
		await assert.rejects(renderPage(context, huge), { message: 'larger than the limit of 67108864 bytes' });
	});

	test('a page may reload itself, and may open a dialog', async (context) => {
		const script = `alert('Hello'); if (document.cookie) fill('Let in'); else { document.cookie = 'a=1'; setTimeout(() => location.reload(), 100); }`;
		assert.equal(filledText(await renderPage(context, shell(script))), 'Let in');
	});
});
