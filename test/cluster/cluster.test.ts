import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { batchesOf } from '../../protocol/batches.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { rankNodes } from '../../plugin/domain/ownership.ts';
import { minuteOf } from '../../plugin/domain/slots.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { NEEDS_CHROMIUM, useDashboard } from '../support/dashboard.ts';
import { proofSize } from '../support/proof-size.ts';
import { HOUR, keyOf, MINUTE, range, urlOf } from '../support/samples.ts';
import { urlset, useSite } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';
import { failWrites, Renderers, skip, skipBacklog, untilSettled } from './fleet.ts';
import { useFleet } from './shared-fleet.ts';
import { assertShareComesAndGoes } from './shares.ts';

const ROWS = proofSize(1500, 100_000);
const TIMEOUT_MS = proofSize(90_000, 600_000);

const CLAIM_SIZE = 20;

const pausedIn = ({ hosts }) => hosts.flatMap(({ host, paused }) => (paused ? host : [])).join();

describe('a cluster of real Harpers', { skip }, () => {
	const hostLimits = { 'one.test': { concurrency: 1 } };
	const fleet = useFleet({ options: { hostLimits, retryDelay: 100 }, count: 3 });
	const { nodes } = fleet;
	const openTab = useDashboard();
	const site = useSite();

	const ownerOf = (key, among = nodes) =>
		among.find(
			({ host }) =>
				host ===
				rankNodes(
					key,
					among.map((node) => node.host),
				)[0],
		);
	const statuses = (among = nodes) => Promise.all(among.map((node) => node.call('status')));
	async function untilIdle(among = nodes) {
		const busy = async () => (await statuses(among)).filter(({ due, leased, retrying }) => due + leased + retrying > 0);
		await untilSettled('an idle fleet', async () => (await busy()).length === 0, TIMEOUT_MS).catch(async () => {
			const left = (await busy()).map(({ hostname, due, leased, retrying, hosts, renderers }) => ({
				hostname,
				due,
				leased,
				retrying,
				hosts,
				renderers,
			}));
			assert.fail(`the fleet did not finish: ${JSON.stringify(left)}`);
		});
	}
	async function unequalRows() {
		const tables = await Promise.all(
			nodes.map(
				async (node) =>
					new Map(
						(await node.rows()).map((row) => [
							row.cacheKey,
							`${row.nextRenderTime} ${row.lastGrant} ${row.fromSitemap ?? false}`,
						]),
					),
			),
		);
		return [...new Set(tables.flatMap((table) => [...table.keys()]))]
			.map((key) => ({ key, owner: ownerOf(key).host, copies: tables.map((table) => table.get(key)) }))
			.filter(({ copies }) => new Set(copies).size > 1);
	}
	async function untilEqualTables() {
		await untilSettled('equal tables', async () => (await unequalRows()).length === 0, TIMEOUT_MS).catch(async () => {
			const rows = await unequalRows();
			assert.fail(`${rows.length} rows differ between the nodes: ${JSON.stringify(rows.slice(0, 10))}`);
		});
	}
	function untilJournaled(jobs) {
		const journal = { database: 'render_sweep', table: 'LeaseJournal' };
		const everything = { search_attribute: 'id', search_value: '*', get_attributes: ['changes'] };
		return untilSettled("the leases to reach the first node's journal", async () => {
			const records = JSON.stringify(
				await nodes[0].operation({ operation: 'search_by_value', ...journal, ...everything }),
			);
			return jobs.every(({ cacheKey }) => records.includes(cacheKey));
		});
	}
	/** For how long `node` had not heard `peer` when it first said that it had taken over its rows. */
	async function silenceBeforeFailover(node, peer) {
		const entryOf = (status) => status.fleet.find(({ hostname }) => hostname === peer.host);
		const status = await node.untilStatus('the failover', (seen) => entryOf(seen).state === 'silent');
		return Date.now() - entryOf(status).heardAt;
	}
	async function scheduleDue(prefix, count, host) {
		const names = range(count).map((index) => `${prefix}-${index}`);
		const rows = names.map((name) => ({ url: urlOf(name, host), nextRenderTime: Date.now() - HOUR }));
		for (const batch of batchesOf(rows, 5000)) {
			// If a slow owner and its stand-in both serve a row, the second finds it unchanged.
			const { created, unchanged } = await nodes[0].schedule(batch);
			assert.equal(created + unchanged, batch.length);
		}
		return names.map((name) => keyOf(name, host));
	}

	test('rows are shared within 10% of evenly, and each is granted once', async (context) => {
		const keys = await scheduleDue('shared', ROWS);
		const shares = await until('every row to be ranked', async () => {
			const counts = (await statuses()).map(({ due }) => due);
			return counts.reduce((sum, count) => sum + count) === ROWS && counts;
		});
		context.diagnostic(`shares: ${shares}`);
		for (const share of shares) assert.ok(Math.abs(share - ROWS / 3) <= ROWS / 30);
		const renderers = new Renderers(nodes, { limit: 200 });
		await until('every render', () => renderers.accepted.size === keys.length, TIMEOUT_MS).finally(() =>
			renderers.stop(),
		);
		assert.equal(renderers.repeats, 0);
	});

	test('any node serves any row, and each reports its own upcoming minute', async () => {
		const soon = Date.now() + 10 * MINUTE;
		const rows = range(30).map((index) => ({ url: urlOf(`any-${index}`), nextRenderTime: soon + index * MINUTE }));
		const { rejected, ...counts } = await nodes[1].schedule([...rows, { url: 'nonsense' }, rows[0]]);
		assert.deepEqual([counts, rejected.map(({ index }) => index)], [{ created: 30, updated: 0, unchanged: 1 }, [30]]);
		for (const node of nodes) {
			const first = rows.find(({ url }) => ownerOf(`${url}|desktop`) === node);
			await node.untilStatus(
				'its own minute',
				(status) => status.earliestUpcomingMinute === minuteOf(first.nextRenderTime),
			);
		}

		const owner = ownerOf(keyOf('any-0'));
		const [other, third] = nodes.filter((node) => node !== owner);
		assert.deepEqual(await other.call('render_now', { url: rows[0].url }), { queued: 1 });
		assert.deepEqual(await other.claim(), []);
		const [job] = await owner.claim();
		const elsewhere = range(99)
			.map((index) => `device${index}`)
			.find((device) => ownerOf(`${job.url}|${device}`) !== owner);
		await other.setOptions({ deviceTypes: [elsewhere, 'desktop'] });
		assert.equal((await other.call(`explain?url=${encodeURIComponent(job.url)}`)).state, 'leased');
		await other.setOptions({});
		assert.equal((await third.call('extend', { ids: ['junk', job.id] })).results[1].status, 'accepted');
		assert.deepEqual([...(await third.report(job)), ...(await other.report(job))], ['accepted', 'duplicate']);
		assert.deepEqual(await third.call('remove', { rows: rows.map(({ url }) => ({ url })) }), { removed: 30 });

		await other.call('pause', { node: owner.host });
		await owner.untilStatus('the pause', ({ status }) => status === 'paused');
		assert.notEqual((await other.call('status')).status, 'paused');
		await third.call('resume', { node: owner.host });
		await owner.untilStatus('the resume', ({ status }) => status !== 'paused');
	});

	test('the dashboard lists every node, and says which of them a pause stops', NEEDS_CHROMIUM, async (context) => {
		const [first, second, third] = nodes.map(({ host }) => host);
		const keys = await scheduleDue('listed', 30);
		context.after(() => nodes[0].call('remove', { rows: keys.map((key) => splitCacheKey(key)) }));
		const { sees, press } = await openTab(context, nodes[0], '');
		async function untilPaused(...hosts) {
			for (const node of nodes) {
				const isPaused = hosts.includes(node.host);
				await node.untilStatus('the pause', ({ status }) => (status === 'paused') === isPaused);
				const due = keys.filter((key) => ownerOf(key) === node).length;
				await sees('tr', `${node.host}Live${isPaused ? 'Paused' : 'Pages due'}${due}0`);
			}
		}
		await press('Pause…');
		await sees('dialog', `3 nodes: ${first}, ${second} and ${third}`);
		assert.deepEqual(await nodes[0].call('pauses'), { pauses: [] });
		await press(`Pause only ${first}`);
		await untilPaused(first);
		await press(`Pause ${third}`);
		await untilPaused(first, third);
		await press('Resume…');
		await press(`Resume only ${first}`);
		await untilPaused(third);

		await press('Pause…');
		await press('Pause all 3 nodes');
		await sees('[role=status]', 'Paused all 3 nodes');
		await untilPaused(first, second, third);
		await press('Resume…');
		await sees('dialog', 'The whole cluster is paused');
		await press('Resume all 3 nodes');
		await untilPaused();
	});

	test(
		"the dashboard of one node has the others' risks, failing pages and crawlers",
		NEEDS_CHROMIUM,
		async (context) => {
			const setOptions = (options) => Promise.all(nodes.map((node) => node.setOptions(options)));
			await setOptions({ maxAttempts: 1, serving: { hosts: ['seen.test'], tokens: [TOKEN] } });
			const urls = nodes.map((node) =>
				range(99)
					.map((name) => urlOf(name, 'seen.test'))
					.find((url) => ownerOf(`${url}|desktop`) === node),
			);
			const rows = urls.map((url) => ({ url }));
			context.after(() => nodes[0].call('remove', { rows }).then(() => setOptions({})));
			await nodes[0].schedule(rows);
			for (const [index, node] of nodes.entries()) {
				await postPage(node, (await node.claimAll(1))[0], htmlOf('Good'));
				assert.equal((await crawl(node, urls[index])).source, 'hit');
				await node.call('render_now', rows[index]);
				await postPage(node, (await node.claimAll(1))[0], '<p>Untitled');
			}
			await nodes[0].call('pause', { node: nodes[1].host });
			context.after(() => nodes[0].call('resume', { node: nodes[1].host }));

			const { page, sees, open } = await openTab(context, nodes[0], '');
			await sees('.headline:not(.good) h2', `Paused: no render starts. on ${nodes[1].host}`);
			await open('attention');
			await sees('.concern', /lost its title.*3 pages, 3 hits/s);
			await open(`page?url=${urls[2]}`);
			await page.frameLocator('[title="Preview of the refused version"]').getByText('Untitled').waitFor();
			await open('crawlers');
			await sees('tr', /^Google100%30/);
			for (const url of urls) await sees('td', url);
		},
	);

	test("a sitemap is read again until every row's owner has stored it", async (context) => {
		const names = range(30).map((index) => `mapped-${index}`);
		const url = `${site.url}/sitemap.xml`;
		site.files['/sitemap.xml'] = urlset(names);
		const reader = ownerOf(url);
		const key = names.map((name) => keyOf(name)).find((one) => ownerOf(one) !== reader);
		const mend = failWrites(ownerOf(key), key);
		context.after(mend);
		await reader.setOptions({ sitemaps: [{ url, refreshInterval: '1s' }] });
		await until('two refreshes', () => site.answers.length >= 2);
		assert.deepEqual(new Set(site.answers), new Set(['/sitemap.xml 200']));
		assert.match((await reader.call('status')).sitemaps[0].error, /the disk is full/);
		mend();
		await until('a refresh that finds no change', () => site.answers.includes('/sitemap.xml 304'));
		await reader.setOptions({});
		assert.deepEqual(await reader.call('remove', { rows: names.map((name) => ({ url: urlOf(name) })) }), {
			removed: names.length,
		});
	});

	test('a concurrency of 1 holds over three nodes, and starves none', async () => {
		const keys = await scheduleDue('limited', 15, 'one.test');
		let [out, most] = [0, 0];
		const render = async (jobs) => {
			most = Math.max(most, (out += jobs.length));
			await sleep(150);
			out -= jobs.length;
		};
		const renderers = new Renderers(nodes, { render });
		await until('every render', () => renderers.accepted.size === keys.length, TIMEOUT_MS).finally(() =>
			renderers.stop(),
		);
		assert.equal(most, 1);
	});

	test('kill -9 of a node under load loses no page, and its leases are honoured', async (context) => {
		const keys = await scheduleDue('kill', ROWS / 5);
		const [, , victim] = nodes;
		const survivors = nodes.slice(0, 2);
		const held = await victim.claim(5);
		await untilJournaled(held);
		await victim.call('pause', { host: 'before.test' });
		await nodes[0].untilStatus('the pause', (status) => pausedIn(status) === 'before.test');
		// The jobs that die with the victim come back when their leases expire.
		await victim.setOptions({ leaseTime: '8s' });
		const grantedByVictim = new Set();
		const render = (jobs, node) => {
			if (node === victim) for (const { cacheKey } of jobs) grantedByVictim.add(cacheKey);
			return sleep(50);
		};
		const renderers = new Renderers(nodes, { limit: CLAIM_SIZE, render });
		context.after(() => renderers.stop());
		await until('some load', () => grantedByVictim.size > CLAIM_SIZE);
		await victim.process.stop('SIGKILL');
		const failovers = Promise.all(survivors.map((node) => silenceBeforeFailover(node, victim)));
		const page = range(99)
			.map((index) => `meanwhile-${index}`)
			.find((name) => ownerOf(keyOf(name)) === victim);
		assert.equal((await nodes[0].schedule([{ url: urlOf(page) }])).created, 1);
		await fleet.untilOwners(survivors);
		const { nodeTimeout } = (await nodes[0].call('status')).options;
		for (const silentMs of await failovers) {
			context.diagnostic(`failover after ${silentMs} ms of silence`);
			// The two clocks behind the figure are each rounded to a millisecond.
			assert.ok(silentMs >= nodeTimeout - 2 && silentMs < 2 * nodeTimeout, `failover after ${silentMs} ms of silence`);
		}
		assert.deepEqual(new Set(await nodes[0].report(held)), new Set(['accepted']));
		await until('every page', () => renderers.grants.size === keys.length - held.length + 1, TIMEOUT_MS);
		await untilIdle(survivors);
		assert.ok(held.every(({ cacheKey }) => !renderers.grants.has(cacheKey)));
		context.diagnostic(`granted twice: ${renderers.repeats} of the ${grantedByVictim.size} that the victim granted`);
		// Only a grant or a result that died with the victim is repeated, and only once.
		const allowedGrants = (key) => (grantedByVictim.has(key) ? 2 : 1);
		assert.deepEqual(
			[...renderers.grants].filter(([key, count]) => count > allowedGrants(key)),
			[],
		);
	});

	test(
		'the dashboard shows that the killed node does not answer, and keeps its crawlers',
		NEEDS_CHROMIUM,
		async (context) => {
			const { sees } = await openTab(context, nodes[0], '');
			await sees('tr', `${nodes[2].host}Not answering`);
			await sees('tr', `${nodes[1].host}Live`);
			await sees('.headline.bad', `No answer comes from ${nodes[2].host}.`);
			const { requests, unreachable } = await nodes[0].call('crawler_log');
			assert.deepEqual([requests[0].node, unreachable], [nodes[2].host, [nodes[2].host]]);
		},
	);

	test('it returns to the removals, pauses and leases of its absence, even if replication skips them', async (context) => {
		const [, , victim] = nodes;
		const removed = range(60).map((index) => `kill-${index}`);
		assert.deepEqual(await nodes[0].call('remove', { rows: removed.map((name) => ({ url: urlOf(name) })) }), {
			removed: 60,
		});
		await nodes[0].call('resume', { host: 'before.test' });
		await nodes[1].call('pause', { host: 'meanwhile.test' });
		await scheduleDue('held', 30);
		const held = [];
		await until('the leases', async () => held.push(...(await nodes[0].claim()), ...(await nodes[1].claim())) === 30);
		assert.ok(held.some(({ cacheKey }) => ownerOf(cacheKey) === victim));
		await untilJournaled(held);
		await skipBacklog(victim);

		const renderers = new Renderers(nodes);
		context.after(() => renderers.stop());
		await victim.spawn();
		await victim.process.whenServing();
		await victim.setOptions({});
		await fleet.untilOwners(nodes);
		assert.deepEqual((await Promise.all(removed.map((name) => victim.row(keyOf(name))))).filter(Boolean), []);
		await victim.untilStatus("its peers' pauses", (status) => pausedIn(status) === 'meanwhile.test');
		await victim.call('resume', { host: 'meanwhile.test' });
		assert.deepEqual(new Set(await victim.report(held)), new Set(['accepted']));
		await untilIdle();
		assert.equal(renderers.grants.size, 0);
	});

	// The short form of this is in join.test.ts, with a second node.
	if (proofSize(false, true)) {
		test('a fourth node takes only its share, with its due times and leases, and can be drained', async () => {
			const keys = await scheduleDue('join', 400);
			await Promise.all(nodes.map((node) => node.call('sweep', {})));
			await fleet.addNode();
			const leased = (await Promise.all(nodes.slice(0, 3).map((node) => node.claim(20)))).flat();
			await assertShareComesAndGoes(fleet, keys, leased);
		});
	}

	test('a partition may render pages twice, loses none, and converges even if replication skips its writes', async (context) => {
		const keys = await scheduleDue('split', ROWS / 10);
		keys.push(...(await scheduleDue('split-limited', 6, 'one.test')));
		const [lone, ...others] = nodes.toReversed();
		await untilEqualTables();
		// For 30 seconds after an outside write, a row's next version is the same on every node, so the two sides will tie.
		await nodes[0].upsert(keys.slice(-100).map((cacheKey) => ({ cacheKey, fromSitemap: true })));
		await untilEqualTables();
		fleet.partition(lone);
		await Promise.all([fleet.untilOwners([lone]), fleet.untilOwners(others)]);
		await lone.schedule([{ url: urlOf('only-there'), nextRenderTime: Date.now() + HOUR }]);
		const sides = [[lone], others].map((side) => {
			const limited = { out: 0, most: 0 };
			const render = async (jobs) => {
				const count = jobs.filter(({ url }) => url.includes('one.test')).length;
				limited.most = Math.max(limited.most, (limited.out += count));
				await sleep(count * 300);
				limited.out -= count;
			};
			return { limited, renderers: new Renderers(side, { render }) };
		});
		await untilIdle().finally(() => Promise.all(sides.map(({ renderers }) => renderers.stop())));
		// Each side renders every due page once, and uses the host's whole limit.
		for (const { limited, renderers } of sides) {
			assert.deepEqual(
				keys.filter((key) => !renderers.accepted.has(key)),
				[],
			);
			assert.deepEqual({ repeats: renderers.repeats, most: limited.most }, { repeats: 0, most: 1 });
		}

		assert.deepEqual(await lone.call('remove', { rows: [{ url: urlOf('split-0') }] }), { removed: 1 });
		await others[0].call('pause', { host: 'apart.test' });
		for (const node of nodes) await skipBacklog(node);
		fleet.heal();
		const healedAt = performance.now();
		await fleet.untilOwners(nodes);
		await untilEqualTables();
		context.diagnostic(`converged ${Math.round(performance.now() - healedAt)} ms after healing`);
		assert.ok(await nodes[0].row(keyOf('only-there')));
		assert.ok(!(await nodes[0].row(keyOf('split-0'))));
		await lone.untilStatus("the other side's pause", (status) => pausedIn(status) === 'apart.test');
		await untilIdle();
	});

	test('the nodes share a render budget, and hold it when one leaves', async () => {
		const rendersPerHour = 1800;
		await nodes[0].schedule(
			range(3000).map((index) => ({ url: urlOf(`later-${index}`), nextRenderTime: Date.now() + HOUR })),
		);
		await Promise.all(nodes.map((node) => node.setOptions({ adaptive: { rendersPerHour } })));
		async function assertBudget(prefix, shares) {
			const keys = new Set(await scheduleDue(prefix, 150));
			const surveyedFrom = Date.now() + 1000;
			const hasShare = ({ adaptive }, index) =>
				adaptive?.surveyedAt > surveyedFrom && adaptive.budgetPerHour === shares[index];
			await untilSettled(`the shares ${shares}`, async () => (await statuses()).every(hasShare), TIMEOUT_MS);
			const renderers = new Renderers(nodes);
			await until('every render', () => renderers.accepted.size === keys.size).finally(() => renderers.stop());
			// Nothing tells the pages apart, so the intervals of these few say what all would cost.
			const { rows, sample } = await untilSettled('the adapted rows', async () => {
				const stored = await nodes[0].rows();
				const adapted = stored.filter((row) => keys.has(row.cacheKey) && row.adaptedInterval);
				return adapted.length === keys.size && { rows: stored.length, sample: adapted };
			});
			const perHour = (sample.reduce((sum, row) => sum + HOUR / row.adaptedInterval, 0) * rows) / sample.length;
			assert.ok(Math.abs(perHour / rendersPerHour - 1) < 0.1, `${perHour} renders an hour`);
		}
		await assertBudget('three', [600, 600, 600]);
		await nodes[0].call('drain', { node: nodes[2].host });
		await assertBudget('two', [900, 900, 0]);
	});
});
