import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { openRenderer } from '../../renderer/open-renderer.ts';
import { BROWSER } from '../renderer/support.ts';
import { serve, startWorker } from '../rendering/support.ts';
import { crawl, postPage, TOKEN } from '../support/crawler.ts';
import { NEEDS_CHROMIUM, useDashboard } from '../support/dashboard.ts';
import { useHarper } from '../support/harper.ts';
import { until } from '../support/wait.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const SHELL = '<!doctype html><main></main><script type="module" src="/app.js"></script>';
const APP = `
const name = location.pathname.slice(1);
const read = (path, init) => fetch(path, init).then((answer) => answer.text());
const show = (text) => document.querySelector('main').append(Object.assign(document.createElement('p'), { textContent: text }));
const isKnown = ['kettle', 'reviewed', 'search', 'untitled'].includes(name);
if (name !== 'untitled') document.title = isKnown ? name : 'Not found';
show(isKnown ? 'All about the ' + name + ', which we have sold for many years.' : 'There is no such page in this shop.');
if (name === 'kettle') show(await read('/api/price'));
if (name === 'search') show(await read('/api/search', { method: 'POST', body: 'q=tea' }));
if (name === 'reviewed') show(await read('/api/reviews'));
if (name === 'reviewed') throw new Error(${JSON.stringify(MARKUP)});`;

describe('the dashboard of a site that our browser worker renders', NEEDS_CHROMIUM, () => {
	const harper = useHarper({ options: { operatorRoles: ['ops'], metricsRoles: ['scraper'], retryDelay: '10m' } });
	const openTab = useDashboard();

	test('an operator sees what needs attention and why, checks a page, and reads what crawlers got', async (context) => {
		let price = 'It costs 20.';
		const origin = await serve(context, ({ url }, response) => {
			const bodies = { '/app.js': APP, '/api/price': price, '/api/search': 'Two teas', '/api/reviews': 'Sorry' };
			const type = url === '/app.js' ? 'text/javascript' : url in bodies ? 'text/plain' : 'text/html';
			response.writeHead(url === '/api/reviews' ? 500 : 200, { 'content-type': type }).end(bodies[url] ?? SHELL);
		});
		await harper.setOptions({ serving: { hosts: [new URL(origin).host], tokens: [TOKEN] }, maxRenderAge: '7d' });
		await harper.schedule(['kettle', 'reviewed', 'search', 'untitled'].map((name) => ({ url: `${origin}/${name}` })));
		const { render, close } = await openRenderer(BROWSER);
		context.after(close);
		const fleet = await harper.addUser('fleet', 'renderer');
		const worker = startWorker(context, { ...fleet, nodes: [harper.url], render, checks: true, history: true });
		await until('the renders', () => worker.eventsOf('reported').length === 4);
		for (const path of ['search', 'search', 'search', 'untitled', 'kettle?ref=a', 'kettle?ref=b', 'junk']) {
			assert.equal((await crawl(harper, `${origin}/${path}`)).status, path === 'junk' ? 404 : 200, path);
		}

		const httpCredentials = await harper.addUser('olive', 'ops');
		const { page, sees, seesFact, open, press, follow } = await openTab(context, harper, 'attention', {
			httpCredentials,
		});
		await sees('.concern:first-of-type', /Cannot be checked POST .*\/api\/search.*reads: .*1 page, 3 hits/s);
		await sees('.concern', /Needless misses \?ref= on \/kettle.*came out the same.*keepQuery: \[\].*2 pages/s);
		await sees('.concern', /Hurts with crawlers It has no title/);
		await sees('.concern', /Soft 404.*1 page, 1 request/s);
		await sees('.concern:last-of-type', /Failing GET .*\/api\/reviews.*optional: /s);
		await page.locator('.concern:last-of-type summary').click();
		await follow(`${origin}/reviewed`);
		await sees('.outlook', 'its renders fail');
		await sees('tr', /GET .*\/api\/reviews\s*Needed500/);
		await sees('li', MARKUP);
		await page.frameLocator('[title="Preview of the refused version"][sandbox=""]').getByText('Sorry').waitFor();
		assert.equal(await page.locator('img').count(), 0);

		await open(`page?url=${origin}/kettle`);
		await sees('.outlook', 'Crawlers get the stored page.');
		await press('Check now');
		await seesFact('Last result', 'Checked, and unchanged');
		price = 'It costs 25.';
		await press('Check now');
		await sees('tr', /\/api\/price\s*Changed last/);
		await page.frameLocator('iframe').getByText(price).waitFor();

		await worker.stop();
		await harper.call('render_now', { url: `${origin}/kettle` });
		const partial = [`GET ${origin}/api/price`];
		const lacking = '<title>Kettle</title><h1>Kettle</h1><p>It has no price just now.</p>';
		await postPage(harper, (await harper.claimAll(1))[0], lacking, { partial });
		await page.frameLocator('[title="Preview of the last whole version"][sandbox=""]').getByText(price).waitFor();
		await page.frameLocator('[title="Preview of the stored page"]').getByText('no price').waitFor();

		await open('crawlers?result=any-miss');
		await crawl(harper, `${origin}/kettle`);
		await until('the counts', async () => (await harper.call('crawler_history')).requests.hit === 5);
		await page.reload();
		await sees('tr', /^Google62\.5%503/);
		await until('the misses', async () => (await page.locator('.agent').count()) === 3);
		await page.getByLabel('From').fill('2099-01-01T00:00');
		await press('Search');
		await sees('.empty', 'No request matches.');
	});

	test('any other role is refused the page and all that it reads', async (context) => {
		const reads = 'risks attention accidents crawler_history crawler_log remaining'.split(' ');
		reads.push('page_report', 'refused_page', 'last_whole_page');
		for (const role of ['renderer', 'scraper', 'visitor']) {
			const user = await harper.addUser(`a-${role}`, role);
			const { sees } = await openTab(context, harper, '', { httpCredentials: user });
			await sees('body', 'is not listed in operatorRoles');
			for (const route of reads) await harper.refuses(403, /operatorRoles/, route, undefined, { user });
			await harper.refuses(403, /operatorRoles/, 'check_now', {}, { user });
		}
	});
});
