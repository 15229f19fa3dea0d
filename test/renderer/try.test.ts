import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { cli, OFFLINE } from '../rendering/support.ts';
import { range } from '../support/samples.ts';
import { NEEDS_CHROMIUM, NEVER, serveFiles, shell } from './support.ts';

describe('render-sweep try', NEEDS_CHROMIUM, () => {
	const folder = mkdtempSync(join(tmpdir(), 'render-sweep-try-'));
	after(() => rmSync(folder, { recursive: true }));
	const run = (...args) => cli(['try', ...args, '--no-sandbox', `--chromium-arg=${OFFLINE}`]);
	const linesOf = ({ stdout }) =>
		stdout
			.trim()
			.split('\n')
			.map((line) => JSON.parse(line));

	const PRODUCT = shell(
		`fetch('/item.json?key2=secret').then((answer) => answer.json()).then(({ name }) => {
			document.title = name;
			app.innerHTML = '<a href="/kettles">All our kettles</a>';
			fetch('/count', { method: 'POST', keepalive: true });
			fetch('/views.json', { method: 'POST' }).then((answer) => answer.json());
		})`,
		'<link rel="canonical" href="/other"><script type="application/ld+json">{,}</script>',
	);
	const SHOP = { '/a': PRODUCT, '/item.json': '{"name":"Kettle\\u001b[31m"}', '/views.json': '{"views":1}' };

	test('says what a crawler gets, why it cannot be checked, and a rule that mends that', async (context) => {
		const { origin } = await serveFiles(context, SHOP);
		const { code, stdout } = await run(`${origin.slice('http://'.length)}/a`, '--out', join(folder, 'out'));
		assert.equal(code, 0);
		for (const expected of [
			/Rendered with status 200/,
			/title +Kettle\\x1b\[31m +Shop\n/,
			/words +4 +2\n +links +1 +0\n/,
			/Time went to:\n(?:.*\n)* +[\d,]+ ms {2}the document\n/,
			/input +200 +[\d,]+ ms {2}GET \S+\/item\.json\n/,
			/ignored .* POST \S+\/count\n/,
			/cannot be checked, because .* not safe to repeat: POST \S+\/views\.json\n/,
			/only reads.*\n +- \{ match: "\/a", reads: \["\S+\/views\.json\*"\] \}/,
			/Warning: Its canonical link points elsewhere/,
			/Warning: A block of its JSON-LD is broken/,
		]) {
			assert.match(stdout, expected);
		}
		const [html, live, stored] = [...stdout.matchAll(/Wrote (.*)/g)].map(([, path]) => readFileSync(path));
		assert.match(String(html), /All our kettles/);
		assert.deepEqual([live.readUInt32BE(16), live.readUInt32BE(20), stored.equals(live)], [1366, 900, true]);

		const config = join(folder, 'options.yaml');
		writeFileSync(
			config,
			`maxRenderAge: 7d\nrules:\n${/^ +- \{.*/m.exec(stdout)[0].trim()}\n- { match: /cart, exclude: true }`,
		);
		const [mended, excluded] = linesOf(await run(`${origin}/a`, `${origin}/cart`, '--config', config, '--json'));
		const views = mended.requests.find(({ url }) => url.endsWith('/views.json'));
		assert.deepEqual([mended.outcome, mended.checkable, views.part], ['rendered', true, 'input']);
		assert.equal(excluded.reason, 'the rule "/cart" excludes it');
	});

	test('ends on every kind of bad page, and names the cause', async (context) => {
		const cases = [
			['/gone', { status: 404, body: '<p>Gone' }, 'non-indexable', /http-error/],
			['/moved', { status: 301, headers: { location: '/new' } }, 'redirected', /"redirectedTo":"\S+\/new"/],
			['/down', { status: 503 }, 'failed', /the origin answered 503/],
			['/file', { headers: { 'content-type': 'application/pdf' }, body: '%PDF' }, 'rendered', /It is not HTML/],
			['/huge', { headers: { 'content-length': 2 ** 30 }, body: 'x'.repeat(4096) }, 'failed', /larger than the limit/],
			['/throws', shell('null.price'), 'failed', /blank after an error: Uncaught TypeError.*price.*\/throws:3/],
			[
				'/fallback',
				shell('', '<script src="/gone.js"></script>'),
				'failed',
				/gone\.js was answered with something other/,
			],
			['/gallery', shell('app.innerHTML = `<img alt="A kettle">`; gtag()'), 'rendered', /gtag is not defined/],
			[
				'/hangs',
				shell("fetch('/never').then((answer) => answer.json())"),
				'failed',
				/GET \S+\/never gave no answer in time.*"rule":.*optional/,
			],
			['/spins', shell('for (;;);'), 'failed', /timed out while the page waited for its scripts/],
		];
		const fallback = { headers: { 'content-type': 'text/html' }, body: shell('') };
		const site = await serveFiles(context, { ...Object.fromEntries(cases), '/gone.js': fallback, '/never': NEVER });
		const urls = cases.map(([path]) => site.origin + path);
		// Only the last two wait for the timeout, so only they get a short one.
		const ended = await run(...urls.slice(0, -2), 'http://unreachable.test/', '--json');
		const trials = linesOf(ended);
		assert.deepEqual([ended.code, trials.pop().reason], [1, 'net::ERR_NAME_NOT_RESOLVED']);
		trials.push(...linesOf(await run(...urls.slice(-2), '--json', '--timeout', '8s')));
		for (const [index, [path, , outcome, cause]] of cases.entries()) {
			assert.equal(trials[index].outcome, outcome, path);
			assert.match(JSON.stringify(trials[index]), cause);
		}
	});

	test("tries a sample of a sitemap's pages, with one of each folder", async (context) => {
		const paths = [...range(500).map((index) => `/products/${index}`), '/help/returns'];
		const site = await serveFiles(context, Object.fromEntries(paths.map((path) => [path, '<title>Shop</title>Text'])));
		const entries = paths.map((path) => `<url><loc>${site.origin}${path}</loc></url>`).join('');
		site.pages['/sitemap.xml'] = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries}</urlset>`;
		const { stdout, stderr } = await run(`${site.origin}/sitemap.xml`);
		assert.match(stderr, /Trying 10 of the 501 pages/);
		assert.match(stdout, /help\/returns .*products\/400 .*10 pages: 10 rendered\. Checkable: 10\. With warnings: 0\./s);
	});

	test('refuses what is no URL', async () => {
		assert.match((await run('ftp://a.test/')).stderr, /"ftp:\/\/a.test\/" is not an http or https URL/);
	});
});
