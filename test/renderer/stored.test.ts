import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MAX_LINKED_CHARACTERS } from '../../renderer/styles/with-styles.ts';
import { seededRandom } from '../support/random.ts';
import { range } from '../support/samples.ts';
import { FOR_CRAWLERS, NEEDS_CHROMIUM, serveFiles, shell, useRenderer } from './support.ts';

const TAGS = `a a b body br button caption col colgroup dd div div dl dt em form frameset h1 h2 head hr html iframe image img
	input li li math nobr noscript object optgroup option p p plaintext pre rb rp rt ruby select span svg table table tbody td
	template textarea th title tr tr ul x-y svg:svg svg:g svg:a svg:div svg:foreignObject svg:link svg:text math:math math:mi`;
const TEXTS = ['', '', '', '\n', '\r', '\0', '</p>', '&amp;', '-->', '</title></textarea></iframe>'];
const COMMENTS = ['>', '->', '-->', '--!>', '<!-', '\0'];

/** Text, `{ comment }`, or `[tag, ...children]`. Each text has a word of its own. */
function randomTree(random, depth) {
	const pick = (list) => list[Math.floor(random() * list.length)];
	if (random() < 0.05) return { comment: pick(COMMENTS) };
	if (depth === 0 || random() < 0.2) return `${pick(TEXTS)} w${Math.floor(random() * 1e9)} `;
	return [pick(TAGS.split(/\s+/)), ...range(1 + Math.floor(random() * 2)).map(() => randomTree(random, depth - 1))];
}

/** It runs in the page. */
function build(tree) {
	if (!Array.isArray(tree)) return tree.comment === undefined ? tree : document.createComment(tree.comment);
	const [name, language] = tree[0].split(':').toReversed();
	const path = { svg: '2000/svg', math: '1998/Math/MathML' }[language] ?? '1999/xhtml';
	const element = document.createElementNS(`http://www.w3.org/${path}`, name);
	(element.content ?? element).append(...tree.slice(1).map(build));
	return element;
}

/** It runs in the page, and puts the box and the styles of each element with `data-t` into the title. */
function measure() {
	const found = [];
	const visit = (tree) =>
		tree.querySelectorAll('*').forEach((element) => {
			if (element.dataset.t) found.push(element);
			if (element.shadowRoot) visit(element.shadowRoot);
		});
	visit(document);
	const names = 'display visibility color border-top-width border-left-width border-left-color background-image'.split(
		' ',
	);
	const looks = found.map((element) => {
		const { x, y, width, height } = element.getBoundingClientRect();
		const [style, before] = [getComputedStyle(element), getComputedStyle(element, '::before')];
		return [
			element.dataset.t,
			[x, y, width, height, ...names.map((name) => style.getPropertyValue(name)), before.content],
		];
	});
	document.title = encodeURIComponent(JSON.stringify(Object.fromEntries(looks)));
}
const inPage = (work) => `var __name = (named) => named; ${work}`;
const titleOf = ({ content }) => /<title>(.*?)<\/title>/s.exec(content)[1];

describe('a stored page', NEEDS_CHROMIUM, () => {
	const render = useRenderer();

	/** Renders `/a` for crawlers, and then shows what was stored, with none of the site's files. */
	async function store(context, files, probe = '') {
		const site = await serveFiles(context, files);
		const stored = await render(`${site.origin}/a`, FOR_CRAWLERS);
		for (const path of Object.keys(files)) delete site.pages[path];
		site.pages['/a'] = { body: stored.content + probe, headers: { 'content-type': 'text/html; charset=utf-8' } };
		return { stored, shown: await render(`${site.origin}/a`, FOR_CRAWLERS) };
	}

	async function assertLooksTheSame(context, markup, files = {}) {
		const probe = `<script>${inPage(measure)}; onload = () => setTimeout(measure, 50)</script>`;
		const page = `<!doctype html><title></title>${markup}${probe}`;
		const { stored, shown } = await store(context, { '/a': page, ...files }, probe);
		const [live, again] = [stored, shown].map((one) => JSON.parse(decodeURIComponent(titleOf(one))));
		assert.ok(Object.keys(live).length >= markup.match(/data-t=/g).length);
		assert.deepEqual(again, live);
		return { content: stored.content, looks: live };
	}

	for (const seed of range(Number(process.env.TREE_SEEDS ?? 2))) {
		test(`parses back to the same document, however a script nests its elements: seed ${seed}`, async (context) => {
			const random = seededRandom(seed + 1);
			const trees = range(400).map(() => ['section', randomTree(random, 5)]);
			const script = `${inPage(build)}; const trees = await (await fetch('/trees.json')).json();
				document.body.append(...trees.map(build));
				document.head.append(...trees.slice(0, 20).map(build));
				document.documentElement.append(...trees.slice(20, 40).map(build));
				document.title = document.body.innerText.match(/w\\d+/g).join(' ');`;
			const page = `<!doctype html><title></title><body>Trees<script type="module">${script}</script>`;
			const { stored, shown } = await store(context, { '/a': page, '/trees.json': JSON.stringify(trees) });

			// The parser adds these tags, and picks a first option, with no change to what is shown.
			const sections = ({ content }) =>
				content.replace(/<title>.*?<|<\/?(?:tbody|tr|colgroup)>| selected=""/g, '').split('<section>');
			const again = sections(shown);
			for (const [index, section] of sections(stored).entries()) assert.equal(again[index], section);
			const words = new Set(stored.content.split('</head>')[1].match(/w\d+/g));
			const seen = titleOf(stored).split(' ');
			assert.ok(seen.length > 100, `only ${seen.length} words are shown`);
			assert.deepEqual(
				seen.filter((word) => !words.has(word)),
				[],
			);
		});
	}

	test('has its metadata first, whatever a script put before it', async (context) => {
		const script = `
			const add = (name, fields) => document.head.appendChild(Object.assign(document.createElement(name), fields));
			const { sheet } = add('style');
			for (let n = 0; n < 6000; n++) sheet.insertRule('.c' + n + ' { content: "' + 'x'.repeat(90) + '" }');
			add('iframe');
			add('link', { rel: 'canonical', href: '/shoes' });
			add('script', { type: 'application/ld+json', text: JSON.stringify({ name: '<!-- <scr' + 'ipt </scr' + 'ipt>' }) });
			add('meta', { name: 'og:title', content: 'Shoes' });
			fill('Shoes');`;
		const { shown } = await store(context, { '/a': shell("import('/app.js')"), '/app.js': script });
		const start = shown.content.slice(0, 400);
		assert.match(start, /<head><title>Shop<\/title><link rel="canonical" href="\/shoes"><meta name="og:title"/);
		assert.equal(JSON.parse(/ld\+json">(.*?)<\/script>/.exec(start)[1]).name, '<!-- <script </script>');
		assert.match(shown.content, /<\/head><body><nav>Home<\/nav><div id="app">Shoes/);
	});

	test('has nothing that only a reader without scripts would get', async (context) => {
		const head = `<noscript><meta http-equiv="refresh" content="0; url=/enable"><img src="/pixel"></noscript>
			<link rel="canonical" href="/shoes">`;
		const { stored } = await store(context, { '/a': shell('fill("Shoes")', head) });
		assert.doesNotMatch(stored.content, /noscript|refresh|pixel/);
		assert.match(stored.content, /canonical.*<\/head>/s);
	});

	test('carries the rules that it uses, from every kind of file', async (context) => {
		const other = await serveFiles(context, {
			'/v1/far.css': { status: 302, headers: { location: '/v2/far.css' } },
			'/v2/far.css': '.far { color: rgb(1, 0, 0); background: image-set("a.png" 1x) } .md\\:wide { width: 50px',
		});
		const { content, looks } = await assertLooksTheSame(
			context,
			`<meta http-equiv="Content-Security-Policy" content="style-src 'self' ${other.origin}">
			<link rel="stylesheet" href="/css/main.css"><link rel="stylesheet" href="${other.origin}/v1/far.css">
			<link rel="stylesheet" href="/css/print.css" media="print">
			<p data-t="near" class="near base">a</p><p data-t="far" class="far md:wide">b</p><p data-t="lined" id="lined">c</p>`,
			{
				'/css/main.css': `\ufeff@charset "utf-8"; @layer a, b; @import "parts/base.css" layer(b) supports(display: grid) screen;
					@import url(print.css) print; @layer a { .base { color: rgb(9, 9, 9) } }
					@media (min-width: 1px) { .unused, .near { background: url(../a.png); &::before { content: "é</style>" } } }
					.unused { color: red } :root { --line: rgb(2, 0, 0) } #lined { border: 2px solid var(--line); border-top-width: 0 }`,
				'/css/parts/base.css': '@import "../main.css"; .base { color: rgb(3, 0, 0) }',
				'/css/print.css': 'p { display: none }',
			},
		);
		assert.deepEqual([looks.near[6], looks.far[6], looks.far[2]], ['rgb(3, 0, 0)', 'rgb(1, 0, 0)', 50]);
		assert.doesNotMatch(content, /<link|@import|color: red/);
	});

	test('keeps a link whose rules are too many, and every link if it keeps its scripts', async (context) => {
		const page = shell('fill("Shoes")', '<link rel="stylesheet" href="/a.css"><link rel="stylesheet" href="/b.css">');
		const large = `nav { content: "${'x'.repeat(MAX_LINKED_CHARACTERS)}" }`;
		const site = await serveFiles(context, { '/': page, '/a.css': large, '/b.css': 'nav { top: 0 }' });
		const linksOf = async (fields) => (await render(site.origin, fields)).content.match(/\w\.css/g);
		assert.deepEqual(await linksOf(FOR_CRAWLERS), ['a.css']);
		assert.deepEqual(await linksOf({ render: { forCrawlers: true, keepScripts: true } }), ['a.css', 'b.css']);
	});

	test('takes in no file that is not CSS', async (context) => {
		const files = { '/a': shell('fill("Shoes")', '<link rel="stylesheet" href="/key">') };
		const { stored } = await store(context, {
			...files,
			'/key': { headers: { 'content-type': '' }, body: 'a { secret: 1 }' },
		});
		assert.doesNotMatch(stored.content, /secret/);
	});

	test('keeps a shorthand with a variable, of which a part is overridden', async (context) => {
		const { looks } = await assertLooksTheSame(
			context,
			`<style id="s">:root { --line: rgb(2, 0, 0) } .d { border: 2px solid var(--line); border-top-width: 0 }</style>
			<p data-t="a" class="a">a</p><p data-t="b" class="b">b</p><p data-t="c" id="c">c</p><p data-t="d" class="d">d</p>
			<script>const lined = '{ border: 2px solid var(--line); border-top-width: 0 }', adopted = new CSSStyleSheet();
			s.sheet.insertRule('.a' + lined);
			adopted.replaceSync('.b' + lined);
			document.adoptedStyleSheets = [adopted];
			Object.assign(c.style, { border: '2px solid var(--line)', borderTopWidth: 0 });</script>`,
		);
		for (const look of Object.values(looks)) assert.deepEqual(look.slice(7, 10), ['0px', '2px', 'rgb(2, 0, 0)']);
	});

	test('keeps the styles of shadow roots and of the document apart', async (context) => {
		const { looks } = await assertLooksTheSame(
			context,
			`<link rel="stylesheet" href="/page.css"><body>
			<x-card data-t="card" class="on"><p data-t="slotted">a</p><x-chip data-t="named" slot="n"></x-chip></x-card>
			<x-never data-t="never">c</x-never><script>
			const define = (name, markup) => customElements.define(name, class extends HTMLElement {
				connectedCallback() { this.attachShadow({ mode: 'open' }).innerHTML = markup.replace('ID', this.dataset.t); }
			});
			define('x-chip', '<style>:host { color: rgb(5, 0, 0) } :host-context(.on) p:before { content: "x" }</style><p data-t="in ID">d</p>');
			define('x-card', \`<link rel="stylesheet" href="/card.css"><p data-t="hidden">e</p><b data-t="bold">f</b><slot></slot>
				<u data-t="part" part="foot end">g</u><slot name="n"></slot><x-chip data-t="chip"></x-chip>\`);</script>`,
			{
				'/page.css': `:not(:defined) { visibility: hidden } b { display: none } x-card { color: rgb(1, 0, 0) }
					x-card::part(foot) { color: rgb(4, 0, 0) } :root, :host { --wide: 300px }`,
				'/card.css': `:host(.on) { display: block; width: var(--wide); color: rgb(9, 9, 9) } p { display: none }
					[name="n"]::slotted(x-chip) { color: rgb(2, 0, 0) } u[part] { color: rgb(9, 9, 9) } x-chip { color: rgb(3, 0, 0) }`,
			},
		);
		const reds = ['card', 'named', 'chip', 'part'].map((name) => looks[name][6]);
		assert.deepEqual(reds, ['rgb(1, 0, 0)', 'rgb(2, 0, 0)', 'rgb(3, 0, 0)', 'rgb(4, 0, 0)']);
		assert.deepEqual([looks.hidden[4], looks.slotted[4], looks.never[5]], ['none', 'block', 'hidden']);
	});

	test('looks the same where its elements had to be renamed', async (context) => {
		await assertLooksTheSame(
			context,
			`<p id="p" data-t="p"></p><table data-t="table"><tbody id="rows"></tbody></table><a id="a" href="/1">a</a>
			<div data-t="block" id="block">b</div><x-row data-t="row" id="row" style="display: table-row">c</x-row>
			<a data-t="link" id="link" href="/2">d</a><script>p.append(block); rows.append(row); a.append(link)</script>`,
		);
	});

	test('is taken although the page has replaced parts of the DOM', async (context) => {
		const script = `fill('Shoes');
			for (const name of ['childNodes', 'firstChild', 'localName', 'shadowRoot'])
				Object.defineProperty(HTMLElement.prototype, name, { get: () => ({}) });
			Element.prototype.matches = Element.prototype.getAttribute = Document.prototype.querySelectorAll = null;
			window.HTMLInputElement = window.ShadowRoot = window.HTMLSlotElement = undefined;`;
		const { stored } = await store(context, { '/a': shell(script, '<form><input name="nextSibling"></form>') });
		assert.match(stored.content, /<input name="nextSibling"><\/form><nav>Home<\/nav><div id="app">Shoes/);
	});
});
