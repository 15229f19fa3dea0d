import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { SCHEDULE, useHarper } from '../support/harper.ts';
import { HOUR, keyOf, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { runCommand, urlset, useSite } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';

describe('unusual origins, sitemaps and callers on a real Harper', () => {
	const harper = useHarper();
	const site = useSite();
	beforeEach(() => harper.reset());

	const names = async () => (await harper.rows()).map(nameOf).toSorted();
	async function importFile(name, content) {
		writeFileSync(join(harper.root, name), content);
		const { status, stdout, stderr } = await runCommand(['import', join(harper.root, name), '--url', harper.url]);
		return { status, output: stdout + stderr };
	}

	test('a page that changed between its grant and its result is due again', async () => {
		await harper.schedule([{ url: urlOf('page'), interval: '7d' }]);
		const jobs = await harper.claimAll(1);
		const changedAt = Date.now() + SECOND;
		await until('the change to be past', () => Date.now() > changedAt);
		await harper.report(jobs);
		await importFile('changed.xml', urlset([['page', `<lastmod>${new Date(changedAt).toISOString()}</lastmod>`]]));
		assert.ok((await harper.row(keyOf('page'))).nextRenderTime <= Date.now());
	});

	test('redirects to ever new URLs end after 20 hops', async () => {
		await harper.schedule([{ url: urlOf('start'), interval: '1h' }]);
		for (const sid of range(21)) {
			const redirect = { outcome: 'redirected', statusCode: 301, redirectedTo: `?sid=${sid}` };
			await harper.report(await harper.claimAll(1), redirect);
		}
		assert.equal((await harper.rows()).length, 21);
	});

	test('200 calls of render_now for a queued page write its row no more', async () => {
		const ask = () => harper.call('render_now', { url: urlOf('urgent') });
		const history = { operation: 'read_audit_log', ...SCHEDULE, schema: SCHEDULE.database, search_type: 'hash_value' };
		await ask();
		await Promise.all(range(200).map(ask));
		const writes = await harper.operation({ ...history, search_values: [keyOf('urgent')] });
		assert.equal(writes[keyOf('urgent')].length, 1);
	});

	test('a sitemap that never ends holds up no other, and is let go once it leaves the options', async () => {
		let isOpen = false;
		site.files['/slow.xml'] = (response) => {
			isOpen = true;
			response.on('close', () => (isOpen = false)).write('<urlset>');
		};
		site.files['/quick.xml'] = urlset(['quick']);
		await harper.setOptions({ sitemaps: [`${site.url}/slow.xml`, `${site.url}/quick.xml`] });
		await until('the quick one', async () => isOpen && (await harper.row(keyOf('quick'))));
		await harper.setOptions({ sitemaps: [`${site.url}/quick.xml`] });
		await until('the download to stop', () => !isOpen);
	});

	test('a gzip sitemap with a comment after it is imported', async () => {
		const content = Buffer.concat([gzipSync(urlset(['packed'])), Buffer.from('\n<!-- cached -->')]);
		assert.equal((await importFile('commented.xml.gz', content)).status, 0);
		assert.deepEqual(await names(), ['packed']);
	});

	test('an index entry with no loc is followed', async () => {
		site.files['/index.xml'] = `<sitemapindex><sitemap>${site.url}/child.xml</sitemap></sitemapindex>`;
		site.files['/child.xml'] = urlset(['child']);
		await runCommand(['import', `${site.url}/index.xml`, '--url', harper.url]);
		assert.deepEqual(await names(), ['child']);
	});

	test('an ambiguous date is named, with what to write', async () => {
		const { output } = await importFile('dates.csv', `url,lastmod\n${urlOf('dated')},02/11/2026\n`);
		assert.match(output, /is ambiguous: .* write 2026-11-02 or 2026-02-11/);
	});

	test('a retry-after date with no zone is GMT', async () => {
		// No retry waits past the row's next slot, and a due time puts that a whole day away.
		await harper.schedule([{ url: urlOf('held', 'held.test'), nextRenderTime: Date.now() }]);
		const heldUntil = new Date(Date.now() + HOUR / 2);
		const [weekday, day, month, year, time] = heldUntil.toUTCString().split(/,? /);
		const headers = { 'retry-after': `${weekday} ${month} ${day} ${time} ${year}` };
		await harper.report(await harper.claimAll(1), { outcome: 'error', statusCode: 503, headers });
		const { retryAt } = await harper.row(`${urlOf('held', 'held.test')}|desktop`);
		assert.ok(Math.abs(retryAt - heldUntil) < HOUR / 12, `${retryAt} is not near ${Number(heldUntil)}`);
	});
});
