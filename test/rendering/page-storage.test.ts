import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, truncateSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { QueueClient } from '../../client/index.ts';
import { ADMIN, SCHEDULE, useHarper } from '../support/harper.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';
import { cli, serveSite, UNLINK_DELAY_MS } from './support.ts';

const ONLY_HARPER_5 = { skip: process.env.HARPER_BIN ? false : 'harperdb 4.7 keeps replaced blobs' };

describe('the storage of pages on a real Harper', () => {
	const harper = useHarper();
	const client = () => new QueueClient({ url: harper.url, ...ADMIN });
	const page = (name, init) => harper.request(`page?url=${urlOf(name)}`, undefined, init);
	const contentOf = async (name) => Buffer.from(await (await page(name)).arrayBuffer());
	const blobFiles = () =>
		readdirSync(join(harper.root, 'blobs/render_pages'), { recursive: true, withFileTypes: true })
			.filter((entry) => entry.isFile())
			.map(({ parentPath, name }) => join(parentPath, name));
	let dueAt = 0;

	async function render(name, content, result = {}) {
		await harper.upsert([{ cacheKey: keyOf(name), nextRenderTime: ++dueAt }]);
		const [{ id }] = await harper.claimAll(1);
		return client().jobResult({ id, outcome: 'rendered', ...result }, content);
	}

	test('re-renders leave one blob, and an unchanged one writes none', ONLY_HARPER_5, async () => {
		const contents = range(5).map(() => randomBytes(20_000));
		// An earlier suite's kill -9 may have left files behind.
		const leftovers = blobFiles();
		const ownFiles = () => blobFiles().filter((file) => !leftovers.includes(file));
		for (const content of contents) await render('flat', content);
		await until('the old blobs to go', () => ownFiles().length === 1);
		const files = ownFiles();
		await render('flat', contents.at(-1));
		await sleep(UNLINK_DELAY_MS);
		assert.deepEqual([ownFiles(), await contentOf('flat')], [files, contents.at(-1)]);
	});

	test('a page whose file is damaged is mended by a render of the same content', async () => {
		const content = randomBytes(20_000);
		await render('mended', content);
		const files = blobFiles();
		// Those of earlier pages may be unlinked at any moment.
		const contents = await Promise.all(files.map((path) => readFile(path).catch(() => Buffer.alloc(0))));
		truncateSync(files[contents.findIndex((bytes) => bytes.includes(content))], 100);
		await render('mended', content);
		assert.deepEqual(await contentOf('mended'), content);
	});

	test("an origin's etag that comes back does not match an earlier page", async () => {
		for (const [index, etag] of ['"A"', '"B"', '"A"'].entries())
			await render('tags', `${index}`, { headers: { etag } });
		assert.equal((await page('tags', { headers: { 'if-none-match': '"A"' } })).status, 200);
	});

	test('HEAD gives the head of GET', async () => {
		await render('head', 'content');
		const [head, whole] = [await page('head', { method: 'HEAD' }), await page('head')];
		assert.deepEqual([head.status, head.headers.get('etag'), await head.text()], [200, whole.headers.get('etag'), '']);
		for (const route of ['status', 'export']) {
			assert.equal((await harper.request(route, undefined, { method: 'HEAD' })).status, 200);
		}
	});

	test('content with a made-up id is not decoded', async () => {
		const result = { id: `1:${keyOf('none')}`, outcome: 'rendered', headers: { 'content-encoding': 'gzip' } };
		assert.equal(await client().jobResult(result, 'not gzip'), 'stale');
	});

	test('long text in a result is cut', async () => {
		const [{ id, status }] = await client().results([{ id: 'x'.repeat(100_000), outcome: 'error' }]);
		assert.deepEqual([id.length, status], [4096, 'stale']);
	});

	test('a page with no row is readable and counted, until an operator drops it', async () => {
		await render('orphan', 'left');
		await render('scheduled', 'kept');
		await harper.operation({ operation: 'delete', ...SCHEDULE, ids: [keyOf('orphan')] });
		await harper.untilStatus('the count', ({ pages }) => pages?.orphaned === 1);
		assert.equal((await page('orphan')).status, 200);
		assert.deepEqual(await client().dropOrphans(), { dropped: 1 });
		assert.deepEqual([(await page('orphan')).status, (await page('scheduled')).status], [404, 200]);
	});

	test('a page is checked until its input changes, and the operator sees that', async (context) => {
		await harper.setOptions({ maxRenderAge: '1d' });
		let html = `<title>One</title>${randomBytes(20_000).toString('hex')}`;
		const url = `${await serveSite(context, { '/': [200, {}, () => html] })}/`;
		const stored = () => harper.request(`page?url=${url}`);
		const run = async (...args) => (await cli([...args, '--url', harper.url])).stdout;
		async function work() {
			await harper.schedule([{ url, deviceType: 'desktop', nextRenderTime: Date.now() }]);
			await harper.untilStatus('the row', ({ due }) => due === 1);
			await run('work', '--until-idle');
			return harper.call(`explain?url=${url}`);
		}
		assert.equal((await work()).lastOutcome, 'rendered');
		const { headers } = await stored();
		assert.equal((await work()).lastOutcome, 'unchanged');
		for (const name of ['etag', 'last-modified']) assert.equal((await stored()).headers.get(name), headers.get(name));

		html = html.replace('One', 'Two');
		assert.equal((await work()).lastChange.input, url);
		assert.equal(await (await stored()).text(), html);
		assert.match(await run('plan'), /Checks +2, of which 1 found a change\nRenders avoided +1\n/);
		assert.match(await client().metrics(), /^render_sweep_renders_avoided_total 1$/m);
	});

	test('a suspect render keeps the page and is listed', async () => {
		await harper.setOptions({ guardPages: true });
		await render('guarded', '<title>Kettle</title>');
		assert.equal(await render('guarded', '<div id="root"></div>'), 'accepted');
		assert.equal(String(await contentOf('guarded')), '<title>Kettle</title>');
		const { pages } = await harper.call('pages?state=suspect');
		assert.deepEqual(
			pages.map(({ url }) => url),
			[urlOf('guarded')],
		);
		await harper.call('remove', { rows: [{ url: urlOf('guarded') }] });
	});

	test("the replay after a crash spares a page that has a removed page's file name", ONLY_HARPER_5, async () => {
		async function fileOf(name, content) {
			const before = blobFiles();
			assert.equal(await render(name, content), 'accepted');
			return blobFiles().find((file) => !before.includes(file));
		}
		const content = randomBytes(20_000);
		await fileOf('neighbour', randomBytes(20_000));
		const file = await fileOf('departed', randomBytes(20_000));
		await harper.call('remove', { rows: [{ url: urlOf('departed') }] });
		await until('its file to go', () => !blobFiles().includes(file));
		await harper.restart('SIGKILL');
		assert.equal(await fileOf('heir', content), file);
		await harper.restart('SIGKILL');
		assert.ok(content.equals(await contentOf('heir')));
	});
});
