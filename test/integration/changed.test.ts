import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { QueueClient } from '../../client/index.ts';
import { filledText, serveFiles, shell } from '../renderer/support.ts';
import { cli, NEEDS_CHROMIUM, OFFLINE } from '../rendering/support.ts';
import { crawl, TOKEN } from '../support/crawler.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { nameOf, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';
import { apiOf, checkAll, renderWithInputs } from '../support/inputs.ts';

describe('changed, on a real Harper', () => {
	const serving = { hosts: ['a.test'], tokens: [TOKEN] };
	const harper = useHarper({ options: { serving, maxRenderAge: '7d', defaultInterval: '300d' } });
	const webhook = async (body) => {
		const init = { method: 'POST', body: JSON.stringify({ prerenderToken: TOKEN, ...body }) };
		const { status, text } = await crawl(harper, 'recache', init);
		return { status, ...(text && JSON.parse(text)) };
	};

	test('the route, the webhook and the command each have just the right pages checked', async () => {
		const long = `https://api.test/graphql?query=${'é'.repeat(1000)}`;
		const inputs = { 4: [apiOf(4)], 42: [apiOf(42), `${apiOf(7)}?full=1`], long: [long], stock: undefined };
		await renderWithInputs([harper], inputs);

		const { at, unknown } = await harper.call('changed', { inputs: [apiOf(4)] });
		assert.deepEqual([unknown, await checkAll([harper], 1, at)], [1, ['4']]);
		const answer = await webhook({ inputs: [apiOf(7), long] });
		assert.deepEqual(answer, { status: 200, queued: 0, skipped: [], at: answer.at, unknown: 1 });
		assert.deepEqual(await checkAll([harper], 2, answer.at), ['42', 'long']);
		const { stdout } = await cli(['changed', '/products/4*', urlOf('long'), '--url', harper.url]);
		assert.match(stdout, /made from 2 inputs are due.*\nThe inputs of 1 page are not known/);
		assert.deepEqual(await checkAll([harper], 3), ['4', '42', 'long']);
	});

	test('bad input, the wrong caller and a node with checks off are told the cause', async () => {
		await harper.refuses(400, /inputs\[0\]: "products\/4" can match no URL/, 'changed', { inputs: ['products/4'] });
		await harper.refuses(413, /limit of 1000/, 'changed', { inputs: Array(1001).fill('/a') });
		const user = await harper.addUser('worker', 'renderer');
		await harper.refuses(403, /operatorRoles/, 'changed', { inputs: ['/a'] }, { user });
		assert.equal((await webhook({ inputs: ['/a'], prerenderToken: 'wrong' })).status, 401);
		assert.match((await webhook({ inputs: '/a' })).error, /inputs: must be a list/);
		await harper.setOptions({ maxRenderAge: 0 });
		await harper.refuses(409, /set maxRenderAge/, 'changed', { inputs: ['/a'] });
		assert.equal((await webhook({ inputs: ['/a'], url: urlOf('4') })).status, 409);
		assert.deepEqual((await harper.claim()).map(nameOf), []);
		await harper.reset();
	});

	test('our worker finds the change of an input that it has only just fetched', NEEDS_CHROMIUM, async (context) => {
		const pageOf = (path) => shell(`fetch('${path}').then((answer) => answer.text()).then(fill)`);
		const pages = { '/one': pageOf('/price'), '/two': pageOf('/price'), '/other': pageOf('/stock') };
		const site = await serveFiles(context, { ...pages, '/price': '10 EUR', '/stock': '3 left' });
		const client = new QueueClient({ url: harper.url, ...ADMIN });
		const urls = Object.keys(pages).map((path) => site.origin + path);
		await client.schedule(urls.map((url) => ({ url, nextRenderTime: Date.now() })));
		const working = cli(['work', '--browser', '--no-sandbox', `--chromium-arg=${OFFLINE}`, '--url', harper.url]);
		context.after(() => (working.child.kill(), working));
		const shown = (url) =>
			client.page({ url }).then(async (page) => page && filledText({ content: await page.text() }));
		const untilShown = (...texts) =>
			until(`${texts}`, async () => `${await Promise.all(urls.map(shown))}` === `${texts}`, 120_000);
		const inputs = [`${site.origin}/price`];

		await untilShown('10 EUR', '10 EUR', '3 left');
		site.log.length = 0;
		await client.changed({ inputs });
		await until('the checks', async () => (await client.status()).checks.checked >= 2);
		site.pages['/price'] = '12 EUR';
		await client.changed({ inputs });
		await untilShown('12 EUR', '12 EUR', '3 left');
		assert.deepEqual(site.requestsFor('/other'), []);
	});
});
