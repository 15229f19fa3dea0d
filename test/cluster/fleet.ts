import assert from 'node:assert/strict';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { takeFirstCopy } from '../../cli/serve/first-copy.ts';
import { componentDirectory, runOperation } from '../../cli/serve/harper-process.ts';
import { joinCluster, readConnections } from '../../cli/serve/join.ts';
import { cli } from '../rendering/support.ts';
import { ADMIN, TestHarper } from '../support/harper.ts';
import { reservePorts } from '../support/ports.ts';
import { buildRelease } from '../support/release.ts';
import { stageForTest } from '../support/stage.ts';
import { until } from '../support/wait.ts';

/** Open-source Harper 5 has no replication. */
export const skip = process.env.HARPER_BIN ? 'clusters are tested on harperdb 4.7, which has replication' : false;

const MODULES = ['faults-component.js', '../support/renewal-component.js', '../support/feed-component.js'].map((path) =>
	join(import.meta.dirname, path),
);

/** As `until`, for a probe that asks much of every node, and so would slow what it waits for. */
export function untilSettled(what, probe, limitMs) {
	return until(what, async () => (await probe()) || sleep(300), limitMs);
}

/** What a node makes of its peers, how far its handover is, and which of Harper's connections to them are down. */
async function viewOf(node) {
	const { fleet, ranked } = await node.call('status').catch((error) => ({ fleet: error.message }));
	const own = { database: 'render_sweep', table: 'NodeHeartbeat', ids: [node.host], get_attributes: ['heartbeat'] };
	const [{ heartbeat = '{}' } = {}] = await node.operation({ operation: 'search_by_hash', ...own });
	const { handover } = JSON.parse(heartbeat);
	const connections = (await readConnections(node.process)).map(({ name, database_sockets: sockets = [] }) => ({
		name,
		down: sockets.filter(({ connected }) => !connected).map(({ database }) => database),
	}));
	return JSON.stringify({ fleet, ranked, handover, connections });
}

/** A node that has died has no view, and then the end of its output matters most. */
async function describe(node) {
	const exit = () => Promise.race([node.process.exited ?? 'unknown', 'none']);
	const view = await viewOf(node).catch(async (error) => `${error.message}; exit status: ${await exit()}`);
	const output = node.process.output.replaceAll(/.*(Error in connection|Failed to connect) to .*\n/g, '');
	return `${node.host}: ${view}\n${output.slice(-4000)}`;
}

/** Fails with what each of these nodes has to say, since a cluster's failure seldom comes twice. */
export async function failWithViews(message, nodes) {
	assert.fail([message, ...(await Promise.all(nodes.map(describe)))].join('\n'));
}

/** Real Harpers on 127.0.0.x that replicate through proxies, so that a test can cut one off. */
export class Fleet {
	nodes = [];
	/** Says which databases cannot be connected to just now. */
	blockedDatabases = () => [];
	#cutOff = new Set();
	#links = new Set();
	#proxies = [];

	constructor(options) {
		this.options = options;
	}

	async #spawn(extras, stage = (node) => stageForTest(node.root, this.options, MODULES)) {
		const host = `127.0.0.${this.nodes.length + 2}`;
		const node = new TestHarper({ host, options: this.options, extras, stage: () => {} });
		this.nodes.push(node);
		const proxy = createServer((inbound) => this.#relay(inbound, node)).listen(0, host);
		this.#proxies.push(proxy);
		await once(proxy, 'listening');
		node.ports = await reservePorts(host);
		extras.replicationUrl = `ws://${host}:${proxy.address().port}`;
		await stage(node);
		await node.spawn();
		await node.process.whenServing();
		return node;
	}

	#relay(inbound, node) {
		const ends = [inbound.remoteAddress, node.host];
		if (ends.some((end) => this.#cutOff.has(end))) return inbound.destroy();
		const outbound = connect({ host: node.host, port: node.ports[1], localAddress: inbound.remoteAddress });
		const link = { ends, cut: () => (inbound.destroy(), outbound.destroy(), this.#links.delete(link)) };
		this.#links.add(link);
		for (const socket of [inbound, outbound]) socket.setNoDelay().on('error', link.cut).on('close', link.cut);
		// A connection serves one database, which the node names in its greeting.
		outbound.on('data', (bytes) => this.blockedDatabases().some((name) => bytes.includes(name)) && link.cut());
		inbound.pipe(outbound).pipe(inbound);
	}

	/** With `commit`, the nodes run that past release. */
	async start(count, commit) {
		const release = commit && (await import(join(buildRelease(commit), 'dist/cli/serve/stage.js')));
		const stageRelease =
			release &&
			((node) => {
				// How a past release shares its work between threads is not under test.
				node.threads = 1;
				release.stagePlugin(componentDirectory(node.root), this.options);
			});
		const nodes = await Promise.all(
			Array.from({ length: count }, (_, index) => this.#spawn(index > 0 ? { join: '' } : {}, stageRelease)),
		);
		for (const node of nodes.slice(1)) await joinCluster(node.process, nodes[0].process.operationsUrl);
		await this.untilOwners(nodes);
	}

	startAlone() {
		return this.#spawn({});
	}

	/** As `serve --join` does it. */
	addNode() {
		return this.#spawn({ join: this.nodes[0].process.operationsUrl }, async (node) => {
			await takeFirstCopy(node.setup);
			stageForTest(node.root, this.options, MODULES);
		});
	}

	/** By the command itself. Nothing can cut this node off, or start it again. */
	async serveAndJoin(root) {
		const host = `127.0.0.${this.nodes.length + 2}`;
		const [port, operationsPort, mqttPort] = (await reservePorts(host)).map(String);
		const place = ['--root', root, '--host', host, '--join', this.nodes[0].process.operationsUrl];
		const serving = cli([
			'serve',
			...place,
			'--port',
			port,
			'--operations-port',
			operationsPort,
			'--mqtt-port',
			mqttPort,
		]);
		const node = new TestHarper({ host, root, stage: () => {} });
		node.url = `http://${host}:${port}`;
		node.process = {
			output: '',
			operation: (operation) => runOperation(`http://${host}:${operationsPort}`, ADMIN, operation),
			stop: () => (serving.child.kill(), serving),
		};
		this.nodes.push(node);
		const said = await Promise.race([once(serving.child.stdout, 'data'), serving.then(({ stderr }) => stderr)]);
		if (!String(said).startsWith('Serving')) await failWithViews(said, this.nodes.slice(0, -1));
		return node;
	}

	/** Gives a node the present code, by the steps of docs/cluster.md. */
	async upgrade(node) {
		await node.call('drain', {});
		const isDrained = ({ fleet }) => fleet.find(({ hostname }) => hostname === node.host).state === 'drained';
		await untilSettled('the drain', async () => isDrained(await node.call('status')), 120_000);
		await node.process.stop();
		node.threads = 2;
		stageForTest(node.root, this.options, MODULES);
		await node.spawn();
		await node.process.whenServing();
		await this.untilOwners(this.nodes);
	}

	/** Waits until each of these nodes takes exactly them for live, and has swept its share. */
	async untilOwners(nodes) {
		const expected = nodes
			.map(({ host }) => host)
			.toSorted()
			.join();
		const liveIn = (status) =>
			status.fleet
				?.filter(({ state }) => state === 'live')
				.map(({ hostname }) => hostname)
				.join();
		const agrees = async (node) => {
			const status = await node.call('status');
			return (
				liveIn(status) === expected &&
				status.ranked &&
				status.fleet.every(({ state, isCopying }) => state === 'silent' || !isCopying)
			);
		};
		await untilSettled(
			`${expected} to be the owners`,
			async () => (await Promise.all(nodes.map(agrees))).every(Boolean),
			180_000,
		).catch((error) => failWithViews(error.message, nodes));
	}

	partition(node) {
		this.#cutOff.add(node.host);
		for (const link of this.#links) if (link.ends.includes(node.host)) link.cut();
	}

	heal() {
		this.#cutOff.clear();
	}

	async destroy() {
		for (const proxy of this.#proxies.splice(0)) proxy.close();
		for (const link of this.#links) link.cut();
		await Promise.all(this.nodes.splice(0).map((node) => node.destroy()));
	}
}

/** Has a node that is stopped or cut off skip all that its peers have written so far. At one start in a few, harperdb 4.7 skips some by itself. */
export async function skipBacklog(node) {
	const { open } = createRequire(createRequire(import.meta.url).resolve('harperdb'))('lmdb');
	for (const database of ['render_schedule', 'render_sweep']) {
		const file = open({ path: join(node.root, 'database', `${database}.mdb`), maxDbs: 100 });
		const places = file.openDB('__dbis__', { sharedStructuresKey: Symbol.for('structures') });
		const peers = [1, 2].map((id) => [Symbol.for('seq'), id]);
		assert.ok(peers.some((peer) => places.doesExist(peer)));
		await Promise.all(peers.map((peer) => places.put(peer, { seqId: Date.now(), nodes: [] })));
		await file.close();
	}
}

/** The node's own writes of this row fail until the function that this returns is called. */
export function failWrites(node, key) {
	const marker = join(node.root, 'unwritable');
	writeFileSync(marker, key);
	return () => writeFileSync(marker, '');
}

/** Until the function that this returns is called, the node replicates as it would if the plugin had not started. */
export function sendPlaceholders(node) {
	const marker = join(node.root, 'unplaced');
	writeFileSync(marker, '');
	return () => rmSync(marker);
}

/** Renderers on every node. `grants` counts by key, and a result goes to any node that will take it. */
export class Renderers {
	grants = new Map();
	accepted = new Set();
	#isRunning = true;
	#loops;

	constructor(nodes, { limit = 50, render = async () => {} } = {}) {
		this.#loops = nodes.map(async (node) => {
			while (this.#isRunning) {
				const jobs = await node.claim(limit, 200).catch(() => new Promise((resolve) => setTimeout(resolve, 200, [])));
				for (const { cacheKey } of jobs) this.grants.set(cacheKey, (this.grants.get(cacheKey) ?? 0) + 1);
				if (jobs.length === 0) continue;
				await render(jobs, node);
				const tryAll = async () => {
					for (const target of [node, ...nodes]) {
						const statuses = await target.report(jobs).catch(() => undefined);
						if (statuses) return statuses;
					}
				};
				const statuses = await until('a node to take the results', tryAll, 120_000);
				for (const [index, status] of statuses.entries())
					if (status !== 'stale') this.accepted.add(jobs[index].cacheKey);
			}
		});
	}

	get repeats() {
		return [...this.grants.values()].filter((count) => count > 1).length;
	}

	async stop() {
		this.#isRunning = false;
		await Promise.all(this.#loops);
	}
}
