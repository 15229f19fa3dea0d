import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, beforeEach, describe, test } from 'node:test';
import { chromium } from 'playwright-core';
import { ADMIN, useHarper } from '../support/harper.ts';
import { findProgram } from '../support/programs.ts';
import { HOUR, range, urlOf } from '../support/rig.ts';

const { path: executablePath, skip } = findProgram('chromium');
const MARKUP = '<img src=x onerror=alert(1)>';

describe('the dashboard in Chromium', { skip }, () => {
	const harper = useHarper({ options: { retryDelay: '10m' } });
	let browser;
	before(async () => (browser = await chromium.launch({ executablePath })));
	after(() => browser?.close());
	beforeEach(() => harper.reset());

	/** A signed-in tab. `faults` collects script errors, breaches of the page's policy, and requests to elsewhere. */
	async function openTab(context, options = {}) {
		const page = await browser.newPage({ httpCredentials: ADMIN, ...options });
		context.after(() => page.close());
		const faults = [];
		page.on('pageerror', (error) => faults.push(error.message));
		page.on('console', (message) => /Policy|Trusted/.test(message.text()) && faults.push(message.text()));
		page.on('request', (request) => request.url().startsWith(harper.url) || faults.push(request.url()));
		const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
		return { page, faults, sees, open: () => page.goto(`${harper.url}/render_queue/dashboard`) };
	}

	test('it asks for a sign-in, then shows its loading, empty and error states, and recovers', async (context) => {
		const anonymous = await harper.request('dashboard', undefined, { user: null });
		assert.match(anonymous.headers.get('www-authenticate'), /^Basic/);
		const { page, faults, sees, open } = await openTab(context);
		let letThrough;
		const gate = new Promise((resolve) => (letThrough = resolve));
		await page.route('**/status', (route) => gate.then(() => route.continue()), { times: 1 });
		await open();
		await sees('main[aria-busy=true]', 'Loading…');
		letThrough();
		await sees('#verdict', 'Nothing is scheduled yet');
		await sees('#failures', 'No page is failing');

		await page.route('**/status', (route) => route.abort());
		await sees('[role=alert]', 'cannot be reached. These figures are from');
		await page.unroute('**/status');
		await page.locator('[role=alert]').waitFor({ state: 'hidden' });
		assert.deepEqual(faults, []);
	});

	test("it shows a backlog, keeps outsiders' text as text, and retries failures", async (context) => {
		const rows = range(30).map((index) => ({
			url: urlOf(MARKUP, `h${index}.test`),
			nextRenderTime: Date.now() - HOUR,
		}));
		await harper.schedule(rows);
		const jobs = await harper.call('claim', { limit: 12 }, { headers: { 'x-worker-id': MARKUP } });
		await harper.report(jobs, { outcome: 'error', error: MARKUP });
		const { page, faults, sees, open } = await openTab(context, { viewport: { width: 360, height: 700 } });
		await open();
		await sees('#figures .figure', /^18$/);
		await sees('#backlog-chart .u-value', /^18$/);
		await page.locator('#upcoming-chart canvas').waitFor();
		await sees('#renderers td', MARKUP);
		await page.getByRole('button', { name: 'Next', exact: true }).click();
		await sees('#failures-note', '12 in all, page 2');
		assert.equal(await page.locator('#failures tbody tr').count(), 2);
		await page.locator('#failures button').first().click();
		await sees('#explanation p', `The last error was "${MARKUP}"`);
		assert.equal(await page.locator('img').count(), 0);
		assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

		await page.getByRole('button', { name: 'Retry all' }).click();
		await sees('[role=status]', 'Queued 12');
		assert.equal((await harper.call('status')).due, 30);
		assert.deepEqual(faults, []);
	});

	test('the keyboard alone pauses, explains and renders now', async (context) => {
		await harper.schedule([{ url: urlOf('later'), nextRenderTime: Date.now() + HOUR }]);
		const { page, sees, open } = await openTab(context);
		await open();
		await sees('#pause:enabled', 'Pause');
		await page.keyboard.press('Tab');
		await page.keyboard.press('Enter');
		await sees('#state', 'paused');
		await page.keyboard.type(`/${urlOf('later')}\n`);
		await sees('#explanation .badge', 'waiting');
		for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
		await sees('#explanation p', 'Render-now was asked for, but this node is paused');
		await sees('button:focus', 'Render now');
		await page.locator('#pause').press('Enter');
		await sees('#state', 'queued');
		assert.deepEqual(await harper.report(await harper.claimAll(1)), ['accepted']);
	});

	test('it shows the fleet when there is one, and follows the colour scheme', async (context) => {
		const { page, sees, open } = await openTab(context);
		await open();
		await sees('#pause:enabled', 'Pause');
		assert.equal(await page.locator('#fleet-card').isVisible(), false);
		const fleet = [{ hostname: 'node-2', state: 'silent', status: 'queued', due: 1234, leased: 5, heardAt: 0 }];
		await page.route('**/status', async (route) =>
			route.fulfill({ json: { ...(await harper.call('status')), fleet } }),
		);
		await sees('#fleet tr', 'node-2silentqueued1,2345');
		const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
		const light = await background();
		await page.emulateMedia({ colorScheme: 'dark' });
		assert.notEqual(await background(), light);
	});

	test('another site can neither pause the queue nor frame the page', async (context) => {
		const queue = `${harper.url}/render_queue`;
		const html = `<form method="post" action="${queue}/pause"><button>Go</button></form><iframe src="${queue}/dashboard">`;
		const site = createServer((_request, response) => response.setHeader('content-type', 'text/html').end(html));
		context.after(() => site.close().closeAllConnections());
		await once(site.listen(0, '127.0.0.1'), 'listening');
		const { page, sees, open } = await openTab(context);
		await open();
		await sees('#pause:enabled', 'Pause');

		await page.goto(`http://127.0.0.1:${site.address().port}`);
		assert.equal(await page.frameLocator('iframe').locator('#pause').count(), 0);
		const [answer] = await Promise.all([page.waitForResponse(`${queue}/pause`), page.getByText('Go').click()]);
		// Not 401: the browser did send the credentials.
		assert.equal(answer.status(), 403);
		await sees('body', 'another site');
		assert.notEqual((await harper.call('status')).status, 'paused');
	});
});
