import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { beforeEach, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve, serveProxy, serveSite, startWorker } from '../rendering/support.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { NEEDS_CHROMIUM, useDashboard } from '../support/dashboard.ts';
import { DeployedSite, workThrough } from '../support/deployed-site.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { DAY, HOUR, keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const PHONE = { viewport: { width: 360, height: 640 } };
const HTTP_500 = { outcome: 'error', statusCode: 500, error: 'the origin answered 500' };
const RECORD = { settings: 'any', inputs: [{ kind: 'document', digest: 'first' }] };

const viewOf = (url) => `page?${new URLSearchParams({ url })}`;
const urlsOn = (host, count) => range(count).map((index) => urlOf(index, host));

describe('the dashboard in Chromium', NEEDS_CHROMIUM, () => {
	const harper = useHarper({ options: { retryDelay: '10m' } });
	const openAt = useDashboard();
	const openTab = (context, view, options) => openAt(context, harper, view, options);
	beforeEach(async () => {
		for (const pause of (await harper.call('pauses')).pauses) await harper.call('resume', pause);
		await harper.reset();
	});

	const schedule = (urls, nextRenderTime = Date.now() - HOUR) =>
		harper.schedule(urls.map((url) => ({ url, nextRenderTime })));
	async function claim(urls) {
		await schedule(urls);
		return harper.claimAll(urls.length);
	}
	const store = async (urls, html = htmlOf('Old')) =>
		Promise.all((await claim(urls)).map((job) => postPage(harper, job, html)));
	const pausedHosts = async () => (await harper.call('pauses')).pauses.map(({ host }) => host);

	describe('on a new node', () => {
		test('it asks for a sign-in, shows that it loads, and says how to add pages and turn each feature on', async (context) => {
			const anonymous = await harper.request('dashboard', undefined, { user: null });
			assert.match(anonymous.headers.get('www-authenticate'), /^Basic/);
			const { page, sees, open, follow } = await openTab(context);
			let letThrough;
			const gate = new Promise((resolve) => (letThrough = resolve));
			await page.route('**/status', (route) => gate.then(() => route.continue()), { times: 1 });
			await open('');
			await sees('main[aria-busy=true]', 'Loading…');
			letThrough();
			await sees('.headline.bad', 'No renderer is working.');
			await follow('Add a sitemap or pages');
			await sees('pre', 'sitemaps:');
			await follow('Crawlers');
			await sees('pre', 'serving:');
			await follow('Freshness');
			for (const option of ['adaptive: true', 'maxRenderAge: 7d']) await sees('pre', option);
			await sees('main', 'Held back');
			await harper.setOptions({ guardPages: false });
			await sees('pre', 'guardPages: true');
			await harper.setOptions({});

			const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
			const light = await background();
			await page.emulateMedia({ colorScheme: 'dark' });
			assert.notEqual(await background(), light);
		});

		test('a server that hangs is reported within 10 seconds, wherever the page is scrolled to', async (context) => {
			const { page, sees, open } = await openTab(context, undefined, { ...PHONE, isRealTime: true });
			await page.clock.install();
			await open('');
			await sees('.headline.bad', 'No renderer is working.');
			await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
			const hung = [];
			await page.route('**/status', (route) => hung.push(route));
			// The request starts at most two seconds after the last answer, and the page's own clock then runs for seven.
			await until('a request to hang', () => hung.length > 0);
			await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1000);
			await page.clock.runFor(6000);
			await sees('[role=alert]', 'The server is not answering. These figures are from');
			assert.ok((await page.evaluate(() => scrollY)) > 640);
			assert.equal((await page.getByRole('alert').boundingBox()).y, 0);

			await page.clock.resume();
			await hung[0].abort();
			await sees('[role=alert]', 'cannot be reached');
			await page.unroute('**/status');
			await page.getByRole('alert').waitFor({ state: 'hidden' });
		});
	});

	describe('the overview', () => {
		test('each worker has a row, and the loss of the last is said at once, busy or idle', async (context) => {
			const { page, sees } = await openTab(context, '');
			const proxy = await serveProxy(context, harper.url);
			const options = { ...ADMIN, concurrency: 1, render: (_job, signal) => once(signal, 'abort').then(() => {}) };
			const idle = startWorker(context, { ...options, nodes: [harper.url] });
			await sees('.headline.plain', 'Nothing is scheduled yet');
			await idle.stop();
			await sees('.headline.bad', 'No renderer is working.');

			await schedule([urlOf('slow')]);
			const busy = startWorker(context, { ...options, nodes: [proxy.origin] });
			await until('its job', () => busy.eventsOf('started').length > 0);
			await sees('.headline.good', 'Keeping up');
			assert.deepEqual((await page.locator('td .badge').allInnerTexts()).toSorted(), ['Gone', 'Working']);
			// To the node, this is a worker that was killed with a job in hand.
			proxy.cut();
			await sees('.headline.bad', 'No renderer is working, and 1 page is due.');
			assert.match(await (await harper.request('metrics')).text(), /^render_sweep_risk\{kind="no-renderer"\} 1$/m);
			proxy.mend();
			await busy.stop();
		});

		test('the time to catch up follows the recent rate, and a pause', async (context) => {
			await schedule(urlsOn('backlog.test', 800));
			const { sees, seesFact } = await openTab(context, '');
			await sees('.headline.bad', 'No renderer is working, and 800 pages are due');
			await sees('.u-value', /^800$/);
			let isRendering = true;
			const rendering = (async () => {
				for (; isRendering; await sleep(200)) await harper.report(await harper.claim(2));
			})();
			await seesFact('Time to catch up', /^(\d\d s|\d(\.\d)? min|[12]\d min)$/).finally(() => (isRendering = false));
			await rendering;
			await harper.call('pause', { host: 'backlog.test' });
			await seesFact('Time to catch up', 'every due page waits for its host');
			await seesFact('Time to catch up', /^–$/);
			await sees('.headline', 'Held up');
		});

		test('the headline says that renders fail, and where, also when no page is due any more', async (context) => {
			await harper.setOptions({ maxAttempts: 1 });
			await harper.report(await claim(range(15).flatMap((index) => urlsOn(`h${index}.test`, 4))), HTTP_500);
			assert.equal((await harper.call('status')).capacity.backlog, 0);
			const { sees, follow } = await openTab(context, '');
			await sees('.headline.bad h2', 'Renders are failing: the last render of 60 pages failed.');
			await sees('.headline p', /^They are on 15 hosts \(h\d+\.test, .* and 12 more\).*the origin answered 500/);
			await follow('See failing pages');
			await sees('.heading', '60 pages');
		});

		test('"Retry all" says which pages will be tried, and which wait for their host', async (context) => {
			await harper.report(await claim([...urlsOn('down.test', 25), ...urlsOn('up.test', 3)]), HTTP_500);
			const { sees, press } = await openTab(context, '');
			await press('Retry all…');
			await sees('dialog li', '3 pages on up.test will be tried now');
			await sees('dialog li', '25 pages on down.test cannot be tried yet, because the host is down');
			await press('Retry');
			await sees('[role=status]', '3 pages will be tried now, and 25 pages when');
			const jobs = await harper.claim();
			assert.deepEqual(jobs.map(({ url }) => url).toSorted(), urlsOn('up.test', 3));
			await harper.report(jobs);
		});
	});

	describe('hosts', () => {
		test('a double click on Pause pauses one host, and no row moves', async (context) => {
			await schedule([...urlsOn('a.test', 9), ...urlsOn('b.test', 6), ...urlsOn('c.test', 3)]);
			const { page, sees } = await openTab(context, 'hosts');
			const button = page.getByRole('button', { name: /^(Pause|Resume) c\.test$/ });
			const place = await button.boundingBox();
			await button.click();
			// The second click comes once the first has taken effect, and the node lists the paused host first.
			await sees('tr', /c\.testPaused/);
			await page.waitForResponse('**/status');
			await page.mouse.down({ clickCount: 2 });
			await page.mouse.up({ clickCount: 2 });
			await page.waitForResponse('**/status');
			assert.deepEqual(await button.boundingBox(), place);
			assert.deepEqual(await pausedHosts(), ['c.test']);
		});

		test("a host's link lists that host alone", async (context) => {
			const others = ['https://shop.test.example/a', 'https://a.test/?from=https://shop.test/', 'https://shop.tests/a'];
			await schedule([urlOf('a', 'shop.test'), 'http://shop.test:8080/b', ...others]);
			const { sees, follow } = await openTab(context, 'hosts');
			await follow('shop.test');
			await sees('.heading', /1 page/);
			await follow('http://shop.test:*');
			await sees('td', 'http://shop.test:8080/b');
			await follow('Invalidate these…');
			await sees('button', 'Invalidate 1 page');
		});

		test('one with nothing due is paused, resumed and retried', async (context) => {
			await harper.setOptions({ maxAttempts: 1 });
			await harper.report(await claim([urlOf('a', 'one.test'), urlOf('a', 'two.test')]), HTTP_500);
			const { page, sees, press, follow } = await openTab(context, 'hosts');
			await page.getByLabel('Any host').fill('https://Unseen.test/some/page');
			await press('Show');
			await press('Pause unseen.test');
			await sees('[role=status]', 'Paused unseen.test');
			assert.deepEqual(await pausedHosts(), ['unseen.test']);
			await follow('All hosts');
			await press('Resume unseen.test');
			await sees('[role=status]', 'Resumed unseen.test');
			assert.deepEqual(await pausedHosts(), []);

			await press('Retry two.test');
			await press('Retry');
			await sees('[role=status]', '1 page will be tried now.');
			const jobs = await harper.claim();
			assert.deepEqual(
				jobs.map(({ url }) => url),
				[urlOf('a', 'two.test')],
			);
			await harper.report(jobs);
		});
	});

	describe('pages', () => {
		test('the list is searched, filtered, sorted, paged and downloaded, and a reload keeps it', async (context) => {
			await store([urlOf('products/rendered')]);
			const later = range(60).map((index) => ({
				url: urlOf(`products/${index}`),
				nextRenderTime: Date.now() + DAY - index * 1000,
			}));
			await harper.schedule([...later, { url: urlOf('about'), nextRenderTime: Date.now() + HOUR }]);
			const { page, sees, press, follow } = await openTab(context, 'pages');
			await sees('.heading', '62 pages');
			await page.getByLabel('URL or pattern').fill('products');
			await press('Search');
			await sees('.heading', '61 pages');
			await page.getByLabel('State').selectOption('Never rendered');
			await sees('.heading', '60 pages');
			await page.getByLabel('Sort by').selectOption('Due soonest');
			await sees('tbody tr:first-child', urlOf('products/59'));
			await page.getByRole('link', { name: 'Next' }).press('Enter');
			await sees('tbody tr:first-child', urlOf('products/9'));
			await sees('a:focus', 'Next');
			assert.ok((await page.evaluate(() => scrollY)) > 0);
			await page.reload();
			await sees('tbody tr:first-child', urlOf('products/9'));
			assert.equal(await page.locator('tbody tr').count(), 10);

			const [download] = await Promise.all([page.waitForEvent('download'), follow('Download CSV')]);
			const [header, ...lines] = (await readFile(await download.path(), 'utf8')).trimEnd().split('\r\n');
			assert.match(`${header}\n${lines[0]}`, /^\uFEFFPage,.*\n.*"Scheduled, Never rendered"/);
			assert.equal(lines.length, 60);
			assert.ok(lines[0].includes(new Date(later[0].nextRenderTime).toJSON()));
		});

		test('a parked page shows its status and where it redirects to, also after a reload', async (context) => {
			const redirectedTo = urlOf('new', 'elsewhere.test');
			await harper.report(await claim([urlOf('old')]), { outcome: 'redirected', statusCode: 301, redirectedTo });
			const { page, sees, seesFact, follow } = await openTab(context, 'pages?state=parked');
			await sees('.badge', 'Moved for good');
			await follow(urlOf('old'));
			await page.reload();
			await sees('.reason', 'Parked');
			await seesFact('Last result', 'Moved for good, HTTP 301');
			await seesFact('Redirects to', redirectedTo);
		});

		test('a page is previewed without its scripts, rendered now, given a cadence and removed', async (context) => {
			const url = urlOf('lamp').replace('//', '//user:secret@');
			await store([url], `${htmlOf('Old')}<script>document.body.textContent = 'It ran'</script>`);
			const { page, sees, seesFact, press, follow } = await openTab(context, 'pages');
			await follow(url.replace('secret', '***'));
			await page.frameLocator('iframe').getByText('Old').waitFor();
			await follow('Source');
			await sees('pre', "<script>document.body.textContent = 'It ran'</script>");
			await seesFact('Last change', 'None seen yet');
			assert.doesNotMatch(page.url() + (await page.innerText('body')), /secret/);

			await press('Render now');
			await postPage(harper, (await harper.claimAll(1))[0], htmlOf('New'));
			await sees('pre', 'New');
			await seesFact('Last change', /ago|just now/);

			await press('Change cadence…');
			await page.getByLabel('Render every').fill('often');
			await press('Save');
			await sees('dialog [role=alert]', '"often" is not a duration');
			await page.getByLabel('Render every').fill('3600');
			await press('Save');
			await sees('dialog [role=alert]', 'Is that 3600 seconds, minutes or hours?');
			await page.getByLabel('Render every').fill('6h');
			await press('Save');
			await seesFact('Cadence', 'every 6 h');
			await seesFact('Cadence', 'set for this page');
			await press('Change cadence…');
			await press('Use the usual cadence');
			await seesFact('Cadence', 'the default');

			await press('Remove…');
			await press('Remove');
			await sees('.reason', 'Not scheduled');
			await sees('.empty', 'No page is stored');
			await sees('.buttons:focus', 'Add to the schedule');
			assert.deepEqual(await harper.rows(), []);
		});

		test('a URL is found as it is typed, an excluded one names its rule, and one with no row its result', async (context) => {
			await harper.setOptions({ rules: [{ match: '/cart*', exclude: true }] });
			const latin1 = Buffer.from('<meta charset=iso-8859-1><title>Caf\xe9</title><p>Th\xe9', 'latin1');
			await store([urlOf('Tea')], latin1);
			const { page, sees, press, follow } = await openTab(context, '');
			const find = async (text) => {
				await page.getByLabel('Find a page').fill(text);
				await page.keyboard.press('Enter');
			};
			await find('A.TEST/Tea');
			await sees('h2', urlOf('Tea'));
			await follow('Source');
			await sees('pre', '<title>Café</title>');
			await find('a.test/cart');
			await sees('.reason', 'The rule /cart* excludes it');
			await find(urlOf('once'));
			await sees('.reason', 'Not scheduled');
			await press('Render now');
			await harper.report(await harper.claimAll(1), { outcome: 'non-indexable', statusCode: 404 });
			await sees('.reason', 'Gone or not indexable, HTTP 404');
		});

		test('going back to a list returns to the row that was opened', async (context) => {
			await schedule(urlsOn('a.test', 40), Date.now() + DAY);
			const { page, sees } = await openTab(context, 'pages');
			await page.getByRole('link', { name: urlOf(9), exact: true }).focus();
			const scrolled = await page.evaluate(() => scrollY);
			await page.keyboard.press('Enter');
			await sees('.reason', 'Scheduled');
			await page.goBack();
			await sees('a:focus', urlOf(9));
			assert.ok(scrolled > 0);
			assert.equal(await page.evaluate(() => scrollY), scrolled);
		});

		test('they are added from a sitemap, a pasted list and a file', async (context) => {
			const sitemap = `<urlset><url><loc>${urlOf('mapped')}</loc></url></urlset>`;
			const origin = await serveSite(context, { '/sitemap.xml': [200, {}, sitemap] });
			const { page, sees, press, follow } = await openTab(context, 'add');
			await page.getByLabel('URL of the sitemap').fill(`${origin}/sitemap.xml`);
			await press('Add');
			await sees('.report', '1 page added');

			await follow('Paste URLs');
			await page.getByLabel('URLs, one on each line').fill(`${urlOf('mapped')}\n${urlOf('pasted')}\nshop.test/bare`);
			await press('Add');
			await sees('.report', /1 page added.*1 left out.*line 3: .*is not an absolute/);

			await follow('Upload a file');
			const file = { name: 'pages.csv', mimeType: 'text/csv', buffer: Buffer.from(`url\n${urlOf('filed')}\n`) };
			await page.getByLabel('A sitemap, a CSV file').setInputFiles(file);
			await page.getByLabel('Render every').fill('2h');
			await press('Add');
			await sees('.report', '1 page added');
			assert.equal((await harper.row(keyOf('filed'))).effectiveInterval, 2 * HOUR);
			assert.equal((await harper.rows()).length, 3);
		});

		test('a pattern is counted before it is invalidated, and followed to its last render', async (context) => {
			await store(['sale/1', 'sale/2', 'sale/3', 'other'].map((name) => urlOf(name)));
			const { page, sees, press } = await openTab(context, 'invalidate?match=/sale');
			await sees('.report', 'No page matches /sale.');
			await page.getByLabel('Pattern').fill('/sale/*');
			await press('Count the pages');
			await page.getByLabel('Purge').check();
			assert.deepEqual((await harper.call('invalidations')).invalidations, []);
			await press('Invalidate 3 pages');
			await sees('p', '3 pages of 3 still to be rendered');
			await harper.refuses(404, /purged/, `page?url=${urlOf('sale/1')}`);

			const jobs = await harper.claimAll(3);
			await postPage(harper, jobs.pop(), htmlOf('New'));
			await sees('p', '2 pages of 3');
			await postPage(harper, jobs[0], htmlOf('New'));
			await harper.report(jobs[1], HTTP_500);
			await sees('p', 'Done: 2 pages of 3');
			await sees('p', 'Left because their renders fail: 1 page');
			await sees('li', jobs[1].url);
		});
	});

	test("with every feature on, each view fits a phone and a thumb, and keeps outsiders' text as text", async (context) => {
		const serving = { hosts: ['shop.test'], tokens: [TOKEN], missTimeout: 0 };
		await harper.setOptions({ serving, maxRenderAge: '7d', adaptive: true });
		const [kept, emptied] = [urlOf(MARKUP.replaceAll(' ', '_'), 'shop.test'), urlOf('emptied', 'shop.test')];
		async function claimWithChecks() {
			await schedule([kept, emptied]);
			await harper.untilStatus('both pages', ({ due }) => due === 2);
			const jobs = await harper.call('claim', { checks: true }, { headers: { 'x-worker-id': MARKUP } });
			return [kept, emptied].map((url) => jobs.find((job) => job.url === url));
		}
		for (const job of await claimWithChecks()) await postPage(harper, job, htmlOf('Fine'), { record: RECORD });
		const [keptJob, emptiedJob] = await claimWithChecks();
		await harper.report(keptJob, { outcome: 'unchanged' });
		await postPage(harper, emptiedJob, `<p>Emptied${MARKUP}`);
		await harper.report(await claim([urlOf('broken')]), { outcome: 'error', error: MARKUP });
		for (const url of [kept, kept, kept, urlOf('unknown', 'shop.test')]) await crawl(harper, url);
		await postPage(harper, (await harper.claimAll(1))[0], htmlOf('Found'));
		await crawl(harper, kept, { headers: { 'user-agent': `bingbot ${MARKUP}` } });

		const { page, sees, seesFact, open, follow } = await openTab(context, undefined, PHONE);
		const views = {
			overview: () =>
				Promise.all([
					sees('td', MARKUP),
					seesFact('Crawler hit rate', '80%'),
					seesFact('Hits that are current', /\d%$/),
				]),
			pages: () => Promise.all([sees('td', MARKUP), sees('.badge', 'Suspect'), sees('.badge', 'Discovered')]),
			[viewOf(kept)]: () => Promise.all([seesFact('Crawler hits', /^4$/), seesFact('Last result', 'unchanged')]),
			[viewOf(emptied)]: () =>
				Promise.all([
					sees('.outlook', /Crawlers get the stored page.*refused: .*lost its title/),
					page.frameLocator('[title="Preview of the stored page"][sandbox=""]').getByText('Fine').waitFor(),
					page.frameLocator('[title="Preview of the refused version"][sandbox=""]').getByText('Emptied').waitFor(),
				]),
			hosts: () => sees('tr:has(.badge.warn)', MARKUP),
			freshness: () =>
				Promise.all([
					seesFact('Renders avoided', /^1$/),
					seesFact('Held back', /^1$/),
					seesFact('Disk', /^[1-9]\d+ bytes$/),
				]),
			attention: () => Promise.all([sees('h3', /Failing <img src=x/), sees('h3', /Suspect It has lost its title/)]),
			add: () => sees('h2', 'Add pages'),
			'invalidate?match=*': () => sees('li', kept),
			crawlers: () => Promise.all([sees('td', MARKUP), sees('tr', /^Google75%301/)]),
		};
		for (const [view, isShown] of Object.entries(views)) {
			await open(view);
			await isShown();
			assert.equal(await page.locator('img').count(), 0, view);
			assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
			// A fact's link covers the fact, and a checkbox is pressed by its label.
			const targets = page.locator(
				'a:not(.value a), dl > div:has(a), button, select, input:not(.checkbox input), .checkbox',
			);
			const tooSmall = (all) =>
				all.filter((one) => Math.min(one.offsetWidth, one.offsetHeight) < 44).map((one) => one.outerHTML);
			assert.deepEqual(await targets.filter({ visible: true }).evaluateAll(tooSmall), [], view);
		}
		await follow('Bing');
		await until("Bing's request alone", async () => (await page.locator('.agent').count()) === 1);
		await sees('.agent', 'bingbot');
	});

	test('the keyboard alone finds a page, renders it now, and pauses', async (context) => {
		await schedule([urlOf('later')], Date.now() + HOUR);
		const { page, sees } = await openTab(context, '');
		await sees('header button', 'Pause');
		await page.keyboard.type(`/${urlOf('later')}\n`);
		await sees('.reason', 'Scheduled');
		await page.keyboard.press('Tab');
		await page.keyboard.press('Enter');
		await sees('header .badge', 'Paused');
		await sees('button:focus', 'Resume');
		await until('the focus to reach the button', async () => {
			await page.keyboard.press('Tab');
			return page.locator('button:focus', { hasText: 'Render now' }).isVisible();
		});
		await page.keyboard.press('Enter');
		await sees('.reason', 'but this node is paused');
		await page.getByRole('button', { name: 'Resume' }).press('Enter');
		assert.deepEqual(await harper.report(await harper.claimAll(1)), ['accepted']);
	});

	test('a dialog opens again at a press that comes before the browser reports its closing', async (context) => {
		await schedule([urlOf('kept')], Date.now() + HOUR);
		const { page, sees, press } = await openTab(context, viewOf(urlOf('kept')));
		await press('Remove…');
		await sees('dialog', 'Remove this page?');
		await page.getByRole('button', { name: 'Remove…' }).evaluate(async (button) => {
			const dialog = document.querySelector('dialog');
			const reported = new Promise((resolve) => dialog.addEventListener('close', resolve));
			dialog.close();
			button.click();
			await reported;
		});
		assert.equal(await page.locator('dialog[open]').count(), 1);
		await press('Cancel');
		await page.locator('dialog').waitFor({ state: 'detached' });
		await sees('button:focus', 'Remove…');
	});

	test('a deploy is on the time line, with the kinds that changed and the renders saved', async (context) => {
		await harper.setOptions({ maxRenderAge: '7d', canaries: true });
		const [site, names] = [new DeployedSite(), DeployedSite.names({ item: 50 })];
		await workThrough([harper], site, names);
		site.deploy();
		await workThrough([harper], site, names);
		const saved = site.spared(names).length;
		assert.ok(saved > 1);
		const { page, sees } = await openTab(context, '');
		await sees('.events summary', `a.test: 0 of 1 kind of page changed, and canaries saved ${saved} renders`);
		await page.locator('.events summary').click();
		await sees('.events li li', 'came out the same');
	});

	test('another site can neither pause the queue nor frame the page', async (context) => {
		const queue = `${harper.url}/render_queue`;
		const html = `<form method="post" action="${queue}/pause"><button>Go</button></form><iframe src="${queue}/dashboard">`;
		const site = await serve(context, (_request, response) =>
			response.setHeader('content-type', 'text/html').end(html),
		);
		const { page, sees } = await openTab(context, '');
		await sees('header button', 'Pause');

		await page.goto(site);
		assert.equal(await page.frameLocator('iframe').locator('#app').count(), 0);
		const [answer] = await Promise.all([page.waitForResponse(`${queue}/pause`), page.getByText('Go').click()]);
		// Not 401: the browser did send the credentials.
		assert.equal(answer.status(), 403);
		await sees('body', 'another site');
		assert.notEqual((await harper.call('status')).status, 'paused');
	});

	test('the first screen names an accident, and the time line accepts it after a confirmation', async (context) => {
		const urls = urlsOn('broken.test', 20);
		await Promise.all((await claim(urls)).map((job) => postPage(harper, job, htmlOf(job.url))));
		await schedule(urls.slice(0, 3));
		await until('the accident', async () => {
			await harper.report(await harper.claim(20, 200), { outcome: 'non-indexable', statusCode: 404 });
			return (await harper.call('status')).accidents.length > 0;
		});
		const { page, sees, press } = await openTab(context, '');
		await sees('.headline', 'broken.test is suspect: most of its pages give HTTP 404.');
		await sees('main', 'render-sweep accept broken.test');
		await page.locator('.events').getByRole('button', { name: 'Accept the change of broken.test' }).click();
		await press('Cancel');
		assert.equal((await harper.call('status')).accidents.length, 1);
		await page.keyboard.press('Enter');
		await press('Accept');
		await sees('.events', /broken\.test gave HTTP 404\. It was accepted after/);
		assert.deepEqual((await harper.call('status')).accidents, []);
	});
});
