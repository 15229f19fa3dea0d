import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { QueueClient } from '../../client/index.ts';
import { normalizeRow } from '../../plugin/domain/row.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { DAY, HOUR, keyOf, nameOf, range, urlOf } from '../support/samples.ts';
import { indexOf, redirectTo, runCommand, urlset, useSite } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';

test('a dry run forecasts the load of standard input, with no server', async () => {
	const entries = [...range(36).map((n) => [n, '<changefreq>hourly</changefreq>']), 'plain', 'plain'];
	const { status, stdout } = await runCommand(
		['import', '-', '--dry-run', '--interval=100s', '--json'],
		urlset(entries),
	);
	const { found, created, forecast } = JSON.parse(stdout);
	assert.deepEqual([status, found, created, forecast.rendersPerSecond], [0, 37, 0, 0.02]);
});

describe('import and export on a real Harper', () => {
	const harper = useHarper();
	const site = useSite();
	const elsewhere = useSite();
	beforeEach(() => harper.reset());

	const run = (...args) => runCommand([...args, '--url', harper.url]);
	async function importJson(...args) {
		const { stdout, ...rest } = await run('import', '--json', ...args);
		return { ...JSON.parse(stdout), ...rest };
	}
	function fileOf(name, content) {
		writeFileSync(join(harper.root, name), content);
		return join(harper.root, name);
	}
	const names = async () => (await harper.rows()).map(nameOf).toSorted();

	test('the node imports a URL or a file by itself, and quotes no text that lists no page', async () => {
		const client = new QueueClient({ url: harper.url, ...ADMIN });
		site.files['/once.xml'] = indexOf([`${site.url}/child.xml`]);
		site.files['/child.xml'] = urlset(['one', ['two', '<changefreq>weekly</changefreq>']]);
		const fetched = await client.import(new URL(`${site.url}/once.xml`), { interval: '6h' });
		assert.deepEqual([fetched.found, fetched.created, fetched.partial], [2, 2, false]);
		const [one, two] = [await harper.row(keyOf('one')), await harper.row(keyOf('two'))];
		assert.deepEqual([one.effectiveInterval, one.fromSitemap, two.effectiveInterval], [6 * HOUR, true, 7 * DAY]);

		const sheet = `My pages\r\nURL;Device;Interval\r\n${urlOf('three')};mobile;2h\r\nnonsense;;\r\n`;
		const sent = await client.import(gzipSync(sheet), { interval: HOUR });
		assert.deepEqual([sent.created, sent.rejected.map(({ line }) => line)], [1, [4]]);
		assert.equal((await harper.row(`${urlOf('three')}|mobile`)).effectiveInterval, 2 * HOUR);

		site.files['/notes.txt'] = 'private words\n';
		const refused = await client.import(new URL(`${site.url}/notes.txt`));
		assert.match(refused.rejected[0].reason, /lists no page/);
		assert.doesNotMatch(JSON.stringify(refused), /private/);
		await harper.refuses(400, /either a url or a file/, 'import', '');
		await harper.refuses(400, /url: must be an http/, 'import?url=sitemap.xml', '');
	});

	test('plain XML named .gz and gzip named .xml are read, and a second import changes nothing', async () => {
		await harper.schedule([{ url: urlOf('overdue'), nextRenderTime: Date.now() - DAY }]);
		const { nextRenderTime } = await harper.row(keyOf('overdue'));
		const files = [
			fileOf('plain.gz', urlset([['overdue', '<changefreq>weekly</changefreq><lastmod>2020-01-01</lastmod>']])),
			fileOf('packed.xml', gzipSync(urlset(['new', 'bad\tone']))),
		];
		const first = await importJson(...files);
		assert.deepEqual([first.status, first.found, first.created, first.updated, first.partial], [0, 2, 1, 1, false]);
		assert.deepEqual([first.rejected[0].source, first.rejected[0].line], [files[1], 4]);
		const rows = await harper.rows();
		const second = await run('import', '--strict', ...files);
		assert.deepEqual(
			[second.status, second.stdout],
			[1, '2 URLs found, 0 created, 0 updated, 2 unchanged, 1 rejected\n'],
		);
		assert.deepEqual(await harper.rows(), rows);
		const overdue = await harper.row(keyOf('overdue'));
		assert.deepEqual(
			[overdue.nextRenderTime, overdue.effectiveInterval, overdue.fromSitemap],
			[nextRenderTime, 7 * DAY, true],
		);
	});

	test('a lastmod after the last render makes the page due', async () => {
		await harper.schedule(['changed', 'same'].map((name) => ({ url: urlOf(name) })));
		await harper.report(await harper.claimAll(2));
		const { lastRenderedAt } = await harper.row(keyOf('changed'));
		const lastmod = (time) => `<lastmod>${new Date(time).toISOString()}</lastmod>`;
		await importJson(
			fileOf(
				's.xml',
				urlset([
					['changed', lastmod(lastRenderedAt + 1)],
					['same', lastmod(lastRenderedAt - HOUR)],
				]),
			),
		);
		const jobs = await harper.claim();
		assert.deepEqual(jobs.map(nameOf), ['changed']);
		await harper.report(jobs);
	});

	test('when a child answers 503 the other is imported, nothing is pruned, and the import fails', async () => {
		const robots = `${site.url}/robots.txt`;
		site.files = { '/robots.txt': `Sitemap: ${site.url}/index`, '/index': indexOf([`${site.url}/b`, `${site.url}/a`]) };
		Object.assign(site.files, { '/a': urlset(['a']), '/b': urlset(['b']) });
		await importJson(robots);
		Object.assign(site.files, { '/a': urlset(['a', 'a2']), '/b': 503 });
		const { status, partial, created, rejected } = await importJson(robots, '--prune', '--force');
		assert.deepEqual([status, partial, created], [1, true, 1]);
		assert.deepEqual(rejected, [{ source: `${site.url}/b`, reason: 'answered 503 Service Unavailable' }]);
		assert.deepEqual(await names(), ['a', 'a2', 'b']);

		site.files['/b'] = urlset([]);
		assert.match((await importJson(robots, '--prune')).stderr, /dropped 1 of its 3 rows/);
		assert.equal((await importJson(robots, '--prune', '--force', '--dry-run')).removed, 1);
		assert.equal((await importJson(robots, '--prune', '--force')).removed, 1);
		assert.deepEqual(await names(), ['a', 'a2']);
	});

	test('an HTML error page served with 200 is named as one, and nothing changes', async () => {
		site.files['/sitemap.xml'] = `<!doctype html><html><body>\n${urlOf('page')}\n</body></html>`;
		const { status, stderr } = await run('import', `${site.url}/sitemap.xml`);
		assert.match(stderr, /sitemap.xml: is an HTML page/);
		assert.deepEqual([status, await names()], [1, []]);
	});

	test('export and then import restore every row exactly, over an empty or a changed schedule', async () => {
		const later = Date.now() + HOUR;
		await harper.schedule(['parked', 'failing', 'done'].map((name) => ({ url: urlOf(name), interval: '2h' })));
		const outcomes = { parked: 'non-indexable', failing: 'error', done: 'rendered' };
		for (const job of await harper.claimAll(3)) await harper.report(job, { outcome: outcomes[nameOf(job)] });
		await harper.schedule([{ url: urlOf('a|b é'), deviceType: 'mobile', offset: 0 }]);
		await harper.upsert([{ cacheKey: keyOf('bare'), nextRenderTime: later }, { cacheKey: keyOf('timeless') }]);
		for (const name of ['done', 'once']) await harper.call('render_now', { url: urlOf(name) });
		await importJson(fileOf('many.xml', urlset(range(5200))));
		const schedule = async () =>
			(await harper.rows()).flatMap((row) => {
				const normal = normalizeRow(row.cacheKey, row);
				const unsaved = { lastGrant: undefined, __createdtime__: undefined, __updatedtime__: undefined };
				return normal
					? JSON.stringify(
							Object.entries({ ...normal, ...unsaved })
								.filter(([, value]) => value !== undefined)
								.toSorted(),
						)
					: [];
			});
		const before = await schedule();

		const file = join(harper.root, 'schedule.jsonl.gz');
		assert.deepEqual(JSON.parse((await run('export', file, '--json')).stdout), { exported: 5206, invalid: 1 });
		await harper.schedule([{ url: urlOf('bare'), interval: '1h', offset: 5, fromSitemap: true }]);
		const over = await importJson(file);
		assert.deepEqual([over.updated, over.unchanged, over.warnings], [1, 5205, []]);
		assert.deepEqual(await schedule(), before);

		const { stdout } = await run('export');
		await harper.reset();
		assert.equal((await runCommand(['import', '-', '--url', harper.url], stdout)).status, 0);
		assert.deepEqual(await schedule(), before);
	});

	test('a refused export leaves the last file, and a renderer may not export', async () => {
		const file = fileOf('kept.jsonl', 'kept');
		assert.equal((await runCommand(['export', file, '--url', site.url])).status, 1);
		assert.equal(readFileSync(file, 'utf8'), 'kept');
		await harper.refuses(403, /operatorRoles/, 'export', undefined, { user: await harper.addUser('bot', 'renderer') });
	});

	test("the node reads a site crawler's export, and counts what is no page", async () => {
		const rows = [
			'Adresse;Inhaltstyp;Status-Code;Last Modified',
			`${urlOf('a')};text/html;200;10. März 2020 10:00+02:00`,
			`${urlOf('b.png')};image/png;200;`,
		];
		site.files['/crawl.csv.gz'] = gzipSync(rows.join('\r\n'));
		const report = await new QueueClient({ url: harper.url, ...ADMIN }).import(new URL('/crawl.csv.gz', site.url));
		assert.deepEqual([report.created, report.skipped, await names()], [1, 1, ['a']]);
		assert.deepEqual(
			report.warnings.map(({ reason }) => reason),
			['skipped what is no page: image/png (1)'],
		);
	});

	test('headers go to their own host alone, also after a redirect, and are never stored or shown', async () => {
		const keysSeenElsewhere = [];
		const guarded = (answer) => (response, request) =>
			request.headers['x-key'] === 'hunter2' ? answer(response) : response.writeHead(403).end();
		Object.assign(site.files, {
			'/guarded.xml': guarded(redirectTo('/moved.xml')),
			'/moved.xml': guarded(redirectTo(`${elsewhere.url}/open.xml`)),
		});
		elsewhere.files['/open.xml'] = (response, { headers }) => {
			keysSeenElsewhere.push(headers['x-key']);
			response.end(urlset(['a']));
		};
		const url = `${site.url}/guarded.xml`;
		const header = `${new URL(url).host}=X-Key: hunter2`;
		const file = join(harper.root, 'headers.txt');
		writeFileSync(file, `\ufeff# the firewall\r\n${header}\r\n`, 'utf16le');
		assert.equal((await importJson(url, '--header', header)).created, 1);
		assert.equal((await importJson(url, '--header-file', file)).unchanged, 1);

		// A corrected header is tried at once, and not at the next refresh.
		const client = new QueueClient({ url: harper.url, ...ADMIN });
		for (const [key, outcome] of [
			['hunter1', 'failed'],
			['hunter2', 'imported'],
		]) {
			await harper.setOptions({ sitemaps: [{ url, allowHosts: ['127.0.0.1'], headers: { 'X-Key': key } }] });
			await until(outcome, async () => (await client.status()).sitemaps[0]?.outcome === outcome);
		}
		assert.deepEqual(keysSeenElsewhere, [undefined, undefined, undefined]);
		const lookUp = { operation: 'search_by_hash', database: 'render_sweep', table: 'SitemapOutcome', ids: [url] };
		const stored = await harper.operation({ ...lookUp, get_attributes: ['json'] });
		assert.doesNotMatch(JSON.stringify([await client.status(), stored[0].json]), /hunter/);
	});

	test('a sitemap in the options refreshes itself, with conditional requests', async () => {
		const url = `${site.url}/own.xml`;
		const list = `url,changefreq\n${urlOf('csv')},daily`;
		Object.assign(site, {
			answers: [],
			files: { '/own.xml': indexOf(['/a.gz', '/b']), '/a.gz': gzipSync(urlset(range(9))), '/b': list },
		});
		await harper.setOptions({ sitemaps: [{ url, refreshInterval: '1s', prune: true }] });
		await until('a conditional request', () => site.answers.includes('/b 304'));
		assert.equal(site.answers.filter((answer) => answer === '/b 200').length, 1);
		assert.equal((await names()).length, 10);
		site.files['/a.gz'] = gzipSync(urlset(range(8)));
		await until('the prune', async () => !(await harper.row(keyOf(8))));
		const lookUp = { operation: 'search_by_hash', database: 'render_sweep', table: 'SitemapOutcome', ids: [url] };
		const [{ json }] = await harper.operation({ ...lookUp, get_attributes: ['json'] });
		assert.match(JSON.parse(json).outcome, /^(imported|unchanged)$/);
	});
});
