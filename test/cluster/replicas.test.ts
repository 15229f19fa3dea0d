import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { holdersOf } from '../../plugin/domain/ownership.ts';
import { QueueClient } from '../../client/index.ts';
import { pagesOfExport } from '../../importer/routed-target.ts';
import { batchesOf } from '../../protocol/batches.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { DeployedSite, workThrough, workUntilDone } from '../support/deployed-site.ts';
import { ADMIN, SCHEDULE } from '../support/harper.ts';
import { apiOf, checkAll, renderWithInputs } from '../support/inputs.ts';
import { DAY, keyOf, nameOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';
import { failWithViews, sendPlaceholders, skip, untilSettled } from './fleet.ts';
import { useFleet } from './shared-fleet.ts';

describe('a cluster that stores each row on two nodes', { skip }, () => {
	const options = {
		replicas: 2,
		handoverRate: 500,
		maxRenderAge: '7d',
		serving: { hosts: ['a.test'], tokens: [TOKEN] },
	};
	const fleet = useFleet({ options, count: 2, commit: 'c354927' });
	const { nodes } = fleet;
	const names = range(900).map((index) => `row-${index}`);
	const rendered = names.slice(0, 30);
	const recorded = range(9).map((index) => `recorded-${index}`);
	const dueAt = Date.now() + DAY;

	const storedKeys = async (node, database, table) => {
		const everything = {
			search_attribute: 'cacheKey',
			search_value: '*',
			get_attributes: ['cacheKey'],
			replicateFrom: false,
		};
		const rows = await node.operation({ operation: 'search_by_value', database, table, ...everything });
		return rows.map(({ cacheKey }) => cacheKey).toSorted();
	};
	async function untilPlacedOn(among, pages = rendered) {
		const placement = { nodes: among.map(({ host }) => host), replicas: 2 };
		for (const node of among) {
			for (const [database, table, all] of [
				['render_schedule', 'RenderSchedule', names],
				['render_pages', 'RenderedPage', pages],
			]) {
				const held = all
					.map((name) => keyOf(name))
					.filter((key) => holdersOf(key, placement).includes(node.host))
					.toSorted();
				let stored = [];
				const isPlaced = async () => isDeepStrictEqual((stored = await storedKeys(node, database, table)), held);
				await untilSettled('the handover', isPlaced).catch((error) => {
					const extra = stored.filter((key) => !held.includes(key));
					const missing = held.filter((key) => !stored.includes(key));
					const found = `has ${extra.length} too many (${extra[0]}) and lacks ${missing.length} (${missing[0]})`;
					return failWithViews(`${error.message}: ${table} on ${node.host} ${found}`, among);
				});
			}
		}
	}
	async function postResult(node, { id, url }, ending = '') {
		const result = JSON.stringify({ id, outcome: 'rendered', statusCode: 200 });
		const headers = { 'x-metadata-size': result.length };
		const answer = await node.request('job_result', `${result}<p>${url}${ending}`, { headers });
		assert.deepEqual([answer.status, answer.headers.get('x-result-status')], [204, 'accepted']);
	}
	const claimEverywhere = async () => (await Promise.all(nodes.map((node) => node.claim()))).flat();
	async function renderDue() {
		const jobs = await claimEverywhere();
		for (const job of jobs) await postResult(nodes[0], job);
		return jobs.length;
	}
	async function assertAllIsServedBy(node) {
		for (const name of rendered) {
			const query = `?url=${encodeURIComponent(urlOf(name))}`;
			assert.equal(await (await node.request(`page${query}`)).text(), `<p>${urlOf(name)}`);
			assert.equal((await crawl(node, `${urlOf(name)}?utm_id=1`)).text, `<p>${urlOf(name)}`);
			assert.equal((await node.call(`explain${query}`)).nextRenderTime, dueAt);
		}
		const { unchanged } = await node.schedule(names.map((name) => ({ url: urlOf(name), nextRenderTime: dueAt })));
		assert.equal(unchanged, names.length);
	}

	test('it is upgraded from c354927 node by node, and keeps its rows, pages and leases', async () => {
		const renderNow = (node, some) => Promise.all(some.map((name) => node.call('render_now', { url: urlOf(name) })));
		const [early, leased, meanwhile] = batchesOf(rendered, 10);
		await nodes[0].schedule(names.map((name) => ({ url: urlOf(name), nextRenderTime: dueAt })));
		await renderNow(nodes[1], early);
		assert.equal(await renderDue(), early.length);
		await renderNow(nodes[1], leased);
		const held = await claimEverywhere();
		assert.equal(held.length, leased.length);
		// Somebody waits for these, so a silent lease may be offered again, but only as the same job.
		const isNew = ({ id }) => !held.some((job) => job.id === id);
		await fleet.upgrade(nodes[0]);

		await untilPlacedOn(nodes, early);
		for (const node of nodes) {
			for (const name of early) {
				assert.equal((await crawl(node, urlOf(name))).text, `<p>${urlOf(name)}`);
				// Its owner may not know the other release's command.
				const answer = await node.request(`page?url=${urlOf(name)}`);
				const text = await answer.text();
				assert.ok(answer.ok ? text === `<p>${urlOf(name)}` : answer.headers.has('retry-after'), text);
			}
			const placement = { nodes: nodes.map(({ host }) => host), replicas: 1 };
			const own = meanwhile.filter((name) => holdersOf(keyOf(name), placement).includes(node.host));
			await renderNow(node, own);
			const jobs = [];
			await until('the grants', async () => jobs.push(...(await node.claim(100, 1000)).filter(isNew)) >= own.length);
			assert.deepEqual(jobs.map(nameOf).toSorted(), own.toSorted());
			for (const job of jobs) await postResult(node, job);
		}

		await fleet.upgrade(nodes[1]);
		assert.deepEqual((await claimEverywhere()).filter(isNew), []);
		for (const job of held) await postResult(nodes[0], job);
		await untilPlacedOn(nodes);
		await assertAllIsServedBy(nodes[1]);
	});

	test('rows and pages move when a third node joins', async () => {
		await fleet.addNode();
		await fleet.untilOwners(nodes);
		await untilPlacedOn(nodes);
		await assertAllIsServedBy(nodes[2]);
	});

	test('a render of the same content keeps its etag, and makes the page fresh on every node', async () => {
		const name = rendered.at(-1);
		const headersOn = async (node) => (await node.request(`page?url=${urlOf(name)}`)).headers;
		const first = await headersOn(nodes[0]);
		await nodes[1].call('render_now', { url: urlOf(name) });
		await until('the render', renderDue);
		for (const node of nodes) {
			const isFresh = async () => (await headersOn(node)).get('x-rendered-at') > first.get('x-rendered-at');
			await until('the amendment', isFresh);
			assert.equal((await headersOn(node)).get('etag'), first.get('etag'));
		}
		const holders = holdersOf(keyOf(name), { nodes: nodes.map(({ host }) => host), replicas: 2 });
		for (const node of nodes) {
			const expected = holders.includes(node.host) ? [keyOf(name)] : [];
			const isPlaced = async () => isDeepStrictEqual(await storedKeys(node, 'render_pages', 'PageAmendment'), expected);
			await until('its two copies', isPlaced);
		}
	});

	test('export, from any node, lists every row once', async () => {
		const urls = [];
		for await (const { rows } of pagesOfExport((route) => nodes[1].call(route)))
			urls.push(...rows.map(({ url }) => url));
		assert.deepEqual(urls.toSorted(), names.map((name) => urlOf(name)).toSorted());
	});

	test('any node lists, counts and purges the pages of all', async (context) => {
		const clients = nodes.map(({ url }) => new QueueClient({ url, ...ADMIN }));
		const first = await clients[0].pages({ limit: 500 });
		const rest = await clients[1].pages({ limit: 500, after: first.next });
		const listed = [...first.pages, ...rest.pages].map(({ cacheKey }) => cacheKey);
		assert.deepEqual(listed, names.map((name) => keyOf(name)).toSorted());
		const latest = await clients[2].pages({ sort: 'renderedAt', order: 'desc', limit: rendered.length });
		assert.deepEqual(latest.pages.map(nameOf).toSorted(), rendered.toSorted());
		assert.equal(await clients[2].countPages({ match: '/row-1*' }), 111);

		const purged = ['row-0', 'row-1', 'row-2', 'row-3', 'row-4', 'row-5'];
		const hasHeardOf = async (client, { id }) => (await client.invalidations())[0]?.id === id;
		const delaysMs = [];
		for (const name of purged) {
			const invalidation = await clients[0].invalidate({ match: `/${name}`, purge: true });
			const answeredAt = performance.now();
			const heard = clients.slice(1).map((client) => until('a peer', () => hasHeardOf(client, invalidation)));
			const timed = Promise.all(heard).then(() => delaysMs.push(Math.round(performance.now() - answeredAt)));
			assert.equal(await clients[0].page({ url: urlOf(name) }), undefined);
			await timed;
		}
		context.diagnostic(`milliseconds until both peers had each purge: ${delaysMs}`);
		for (const client of clients.slice(1)) assert.equal(await client.page({ url: urlOf(purged[0]) }), undefined);
		await until('the walks', async () =>
			(await clients[1].invalidations()).every((one) => one.isApplied && one.queued === 1),
		);
		assert.equal(await renderDue(), purged.length);
		await assertAllIsServedBy(nodes[1]);
	});

	test('any node finds a row from another spelling, whoever stores it', async () => {
		const rows = range(9).map((index) => ({ url: `https://A.test/spelled-${index}` }));
		await nodes[0].schedule(rows.map((row) => ({ ...row, nextRenderTime: dueAt })));
		for (const [index, { url }] of rows.entries()) {
			const [node, asked] = [nodes[index % 3], url.toLowerCase()];
			assert.deepEqual(await node.call('render_now', { url: asked }), { queued: 1 });
			const explanation = await node.call(`explain?url=${asked}`);
			assert.deepEqual([explanation.url, explanation.state], [url, 'ready']);
		}
		assert.deepEqual(await nodes[1].call('remove', { rows }), { removed: rows.length });
	});

	test('a miss on every node is one render, and hits on every node add up', async () => {
		const urls = range(6).map((index) => urlOf(`missed-${index}`));
		const askAll = (url) => Promise.all([...nodes, ...nodes].map((node) => crawl(node, url)));
		const claimAnywhere = async () => (await Promise.all(nodes.map((node) => node.claim(10, 100)))).flat();
		for (const [index, url] of urls.entries()) {
			const answers = askAll(url);
			const [job] = await until('the job', () => claimAnywhere().then((jobs) => jobs.length > 0 && jobs));
			const statusCode = index === 0 ? 404 : 200;
			await postPage(nodes[0], job, htmlOf(url), { statusCode, outcome: index === 0 ? 'non-indexable' : 'rendered' });
			for (const { status, text } of await answers) assert.deepEqual([status, text], [statusCode, htmlOf(url)]);
		}
		assert.deepEqual(await claimAnywhere(), []);

		const hitsOf = async (url) => (await nodes[1].call(`explain?url=${url}`)).hits;
		const { requests } = await nodes[2].call(`crawler_log?match=${urls[1]}`);
		const early = requests.filter(({ result }) => result === 'hit').length;
		assert.equal(new Set(requests.map(({ node }) => node)).size, 3);
		for (const { source } of [...(await askAll(urls[0])), ...(await askAll(urls[1]))]) assert.equal(source, 'hit');
		await until('the hits', async () => (await hitsOf(urls[1])) === early + 6);
		await nodes[0].call('remove', { rows: urls.map((url) => ({ url })) });
	});

	test('the nodes judge an accident as one, and each has its pages rendered when it is accepted', async () => {
		const rows = range(60).map((index) => ({ url: urlOf(index, 'accident.test'), nextRenderTime: Date.now() }));
		const match = 'match=https://accident.test/*';
		const countOf = async (state) => (await nodes[0].call(`page_count?${match}&state=${state}`)).count;
		async function renderUntil(end, what, isDone) {
			const render = async (node) => Promise.all((await node.claim(5)).map((job) => end(node, job)));
			await until(what, () => Promise.all(nodes.map(render)).then(isDone), 90_000);
		}
		const refuse = (node, job) => node.report(job, { outcome: 'non-indexable', statusCode: 404 });
		const isSuspect = async (node) => (await node.call('status')).hosts[0]?.health === 'suspect';

		await nodes[0].schedule(rows);
		const store = (node, job) => postPage(node, job, htmlOf(job.url));
		await renderUntil(store, 'good pages', async () => (await countOf('never-rendered')) === 0);
		await nodes[0].schedule(rows);
		await renderUntil(refuse, 'an accident', async () => (await Promise.all(nodes.map(isSuspect))).every(Boolean));
		assert.ok((await countOf('parked')) <= 4 * nodes.length);
		await nodes[2].call('accept', { host: 'accident.test' });
		await renderUntil(refuse, 'its effect', async () => (await countOf('parked')) === rows.length);
		assert.deepEqual(await nodes[0].call('remove', { rows: rows.map(({ url }) => ({ url })) }), { removed: 60 });
	});

	test('any node takes a change, and each has its own pages checked', async () => {
		await renderWithInputs(nodes, Object.fromEntries(recorded.map((name) => [name, [apiOf(name), apiOf('menu')]])));
		for (const [index, node] of nodes.entries()) {
			const some = recorded.slice(3 * index, 3 * index + 3);
			const { at } = await node.call('changed', { inputs: some.map(apiOf) });
			assert.deepEqual(await checkAll(nodes, some.length, at), some);
		}
	});

	test('the nodes pass a deploy by one set of canaries, and all recall it if one finds a page that differs', async () => {
		await Promise.all(nodes.map((node) => node.setOptions({ canaries: true })));
		const site = Object.assign(new DeployedSite(), { origin: 'https://deploy.test' });
		const pages = DeployedSite.names({ item: 150 });
		const untilAllSay = (isMet) =>
			Promise.all(
				nodes.map((node) => node.untilStatus('the deploy', ({ deploys }) => deploys[0] && isMet(deploys[0]))),
			);
		await workThrough(nodes, site, pages);
		site.deploy();
		await workThrough(nodes, site, pages);
		const passed = site.spared(pages);
		assert.ok(passed.length >= 50, `${site.renders.length} renders`);
		await untilAllSay(({ kinds, rendersSaved }) => kinds[0].state === 'same' && rendersSaved === passed.length);

		site.edits.set(site.build, () => ' Missed.');
		await nodes[0].call('render_now', { url: `${site.origin}/${passed[0]}` });
		await workUntilDone(nodes, site, passed);
		await untilAllSay(({ kinds }) => kinds[0].state === 'changed');
		assert.ok(passed.every((name) => site.renders.includes(name)));
		await nodes[0].call('remove', { rows: pages.map((name) => ({ url: `${site.origin}/${name}` })) });
		// The next tests cut this node off, and what it has not replicated by then is lost.
		const isLeft = async (node, ...table) =>
			(await storedKeys(node, ...table)).some((key) => key.startsWith(site.origin));
		for (const node of nodes) {
			await until('the removal', async () => !(await isLeft(node, 'render_schedule', 'RenderSchedule')));
			await until('the removal', async () => !(await isLeft(node, 'render_pages', 'RenderedPage')));
		}
	});

	test('each node had set the residency by the time that its plugin had loaded', () => {
		for (const { root } of nodes) assert.ok(existsSync(join(root, 'placed-at-load')));
	});

	test('a node whose plugin has not started sends placeholders, which the next tests must not take for copies', async () => {
		const placement = { nodes: nodes.map(({ host }) => host), replicas: null };
		const rankOf = (name, { host }) => holdersOf(keyOf(name), placement).indexOf(host);
		const own = names.filter((name) => rankOf(name, nodes[0]) === 0);
		const pages = own.filter((name) => rendered.includes(name));
		const mend = sendPlaceholders(nodes[0]);
		for (const ending of ['!', '']) {
			await Promise.all(pages.map((name) => nodes[0].call('render_now', { url: urlOf(name) })));
			for (const job of await nodes[0].claimAll(pages.length)) await postResult(nodes[0], job, ending);
		}
		for (const nextRenderTime of [dueAt + 1, dueAt])
			await nodes[0].schedule(own.map((name) => ({ url: urlOf(name), nextRenderTime })));
		for (const node of nodes.slice(1)) {
			const ids = own.filter((name) => rankOf(name, node) === 2).map((name) => keyOf(name));
			const lookUp = { operation: 'search_by_hash', ...SCHEDULE, ids, get_attributes: ['*'], replicateFrom: false };
			const placeholders = ids.map(() => ({ nextRenderTime: dueAt }));
			await until('the placeholders', async () => isDeepStrictEqual(await node.operation(lookUp), placeholders));
		}
		mend();
	});

	test('a node serves its own copy while it is cut off from the owner', async () => {
		const [node] = nodes;
		const placement = { nodes: nodes.map(({ host }) => host), replicas: 2 };
		const name = rendered.find((one) => holdersOf(keyOf(one), placement)[1] === node.host);
		fleet.partition(node);
		const answer = await crawl(node, urlOf(name)).finally(() => fleet.heal());
		assert.deepEqual([answer.source, answer.text], ['hit', `<p>${urlOf(name)}`]);
	});

	test('when a node dies, its rows are served, have the changes that it missed, and get their second copy back', async () => {
		await nodes[0].process.stop('SIGKILL');
		const { at } = await nodes[1].call('changed', { inputs: [apiOf('menu')] });
		await fleet.untilOwners(nodes.slice(1));
		assert.deepEqual(await checkAll(nodes.slice(1), recorded.length, at), recorded);
		await nodes[1].call('remove', { rows: recorded.map((name) => ({ url: urlOf(name) })) });
		await assertAllIsServedBy(nodes[1]);
		await untilPlacedOn(nodes.slice(1));
	});

	test('when it returns, it has what it missed, and a page removed meanwhile stays removed', async () => {
		const removed = names.splice(-100).map((name) => ({ url: urlOf(name) }));
		assert.deepEqual(await nodes[1].call('remove', { rows: removed }), { removed: 100 });
		names.push(...range(100).map((index) => `meanwhile-${index}`));
		await nodes[2].schedule(names.map((name) => ({ url: urlOf(name), nextRenderTime: dueAt })));
		await nodes[0].spawn();
		await nodes[0].process.whenServing();
		await fleet.untilOwners(nodes);
		await untilPlacedOn(nodes);
		await assertAllIsServedBy(nodes[0]);
	});
});
