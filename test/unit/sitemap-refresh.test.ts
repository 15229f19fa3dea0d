import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { readSitemapOutcomes, SitemapRefresher } from '../../plugin/sitemaps/refresher.ts';
import { download } from '../../importer/download.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, range } from '../support/samples.ts';
import { urlset, useSite } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';

describe('refreshing sitemaps', () => {
	const site = useSite();
	const urlsAt = (paths) => paths.map((path) => site.url + path);

	/** Serves a file that never ends, and gives the responses that are open. */
	function stall(path) {
		const open = new Set();
		site.files[path] = (response) => {
			open.add(response.on('close', () => open.delete(response)));
			response.write('<');
		};
		return open;
	}

	async function start(context, paths, peers) {
		const rig = await Rig.start({ sitemaps: urlsAt(paths) });
		context.after(() => rig.stop.abort());
		if (peers) {
			const clustered = { isClustered: { value: true }, view: { value: { owners: ['peer'] } } };
			Object.defineProperties(rig.context.memory.cluster, clustered);
		}
		const refresher = new SitemapRefresher({ ...rig.context, peers }, rig.stop.signal);
		const outcomes = () => readSitemapOutcomes(rig.options, rig.store);
		return { rig, refresher, outcomes };
	}

	test('a slow server holds up no other sitemap, and is let go once it leaves the options', async (context) => {
		const open = stall('/slow');
		site.files['/quick'] = urlset(['a']);
		const { rig, refresher, outcomes } = await start(context, ['/slow', '/quick']);
		void refresher.pass();
		await until('the quick one', async () => (await outcomes())[1].outcome === 'imported' && open.size === 1, 10_000);

		rig.setOptions({ sitemaps: urlsAt(['/slow', '/quick']), sweepCap: 7 });
		await refresher.pass();
		assert.equal(open.size, 1);
		rig.setOptions({ sitemaps: urlsAt(['/quick']) });
		await refresher.pass();
		await until('the download to stop', () => open.size === 0, 10_000);
	});

	test('sitemaps that must wait for their turn go before those that have had one', async (context) => {
		const paths = range(17).map((n) => `/${n}`);
		for (const path of paths) site.files[path] = urlset([]);
		const { rig, refresher, outcomes } = await start(context, paths);
		for (const expected of ['pending', 'imported']) {
			await refresher.pass();
			await refresher.whenIdle();
			assert.equal((await outcomes())[16].outcome, expected);
			rig.clock.advance(2 * HOUR);
		}
	});

	test('in a cluster, a file is read again if the owner of a row failed to store it', async (context) => {
		site.files['/pages'] = urlset(['a', 'b']);
		let answer = { created: 1, failures: [{ index: 1, cause: 'disk full' }] };
		const peers = {
			call: async () => ({ head: { result: 'done', value: { updated: 0, unchanged: 0, ...answer } }, body: [] }),
		};
		const { rig, refresher, outcomes } = await start(context, ['/pages'], peers);
		async function refresh() {
			rig.clock.advance(HOUR);
			await refresher.pass();
			await refresher.whenIdle();
			return (await outcomes())[0];
		}
		assert.match((await refresh()).error, /the write of "https:\/\/a.test\/b" failed: disk full/);
		answer = { created: 1, unchanged: 1, failures: [] };
		const { outcome, created } = await refresh();
		assert.deepEqual([outcome, created], ['imported', 1]);
	});

	test('a download that drips is given up after a minute', async (context) => {
		const open = stall('/drip');
		const url = new URL('/drip', site.url);
		const file = await download(url.href, undefined, { root: url, allowHosts: [] });
		context.after(() => file.close());
		context.mock.timers.enable({ apis: ['Date'] });
		const chunks = file.bytes[Symbol.asyncIterator]();
		await chunks.next();
		async function drip() {
			const next = chunks.next();
			context.mock.timers.tick(25_000);
			for (const response of open) response.write(' ');
			await next;
		}
		for (const _ of range(3)) await drip();
		await assert.rejects(drip(), /passed its download deadline, with 4 bytes in 75 seconds/);
	});
});
