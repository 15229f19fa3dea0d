import { toJson } from '../../protocol/json.ts';
import { digestOf, type Versions } from '../domain/versions.ts';
import type {
	ClusterStore,
	Excerpt,
	Excerpted,
	Heartbeat,
	RpcMessage,
	VersionedRecord,
} from '../ports/cluster-store.ts';
import { findTable, follow, harperTable, plain, searchAll, type HarperEvent, type HarperTable } from './api.ts';
import { mergeRecords, readExcerpt } from './excerpts.ts';
import { harper, replicationPeers } from './host.ts';
import { evict, localCopy } from './local-copies.ts';
import { HarperPages } from './pages.ts';
import { writeRecords } from './versioned-table.ts';
import { headOf } from '../ports/page-store.ts';

/** Made only in a cluster, so that a single node's schedule stays alone in its database. */
const BARRIERS = { database: 'render_schedule', table: 'HandoverMark' };

export class HarperCluster implements ClusterStore {
	readonly peers = replicationPeers;
	readonly #heartbeats = harperTable('render_sweep', 'NodeHeartbeat');
	readonly #tables: Record<Excerpted, HarperTable> = {
		schedule: harperTable('render_schedule', 'RenderSchedule'),
		pages: harperTable('render_pages', 'RenderedPage'),
		pauses: harperTable('render_sweep', 'QueuePause'),
	};
	readonly #spread = [this.#tables.schedule, this.#tables.pages, harperTable('render_pages', 'PageAmendment')];
	readonly #messages = harperTable('render_relay', 'Letter');

	constructor() {
		this.#messages.setResidencyById?.((id) => [id.slice(0, id.indexOf(' '))]);
	}

	async readHeartbeats(): Promise<Heartbeat[]> {
		return (await searchAll(this.#heartbeats, {})).map(({ heartbeat }) => JSON.parse(String(heartbeat)) as Heartbeat);
	}

	writeHeartbeat(heartbeat: Heartbeat): Promise<void> {
		return writeRecords(this.#heartbeats, [[heartbeat.node, { heartbeat: JSON.stringify(heartbeat) }]]);
	}

	async readBarriers(): Promise<Map<string, number>> {
		const barriers = findTable(BARRIERS.database, BARRIERS.table);
		const rows = barriers ? await searchAll(barriers, {}) : [];
		return new Map(rows.map(({ node, revision }) => [String(node), Number(revision)]));
	}

	async writeBarrier(node: string, revision: number): Promise<void> {
		if (!findTable(BARRIERS.database, BARRIERS.table)) {
			await harper.server.operation({ operation: 'create_table', ...BARRIERS, primary_key: 'node' }, {}, false);
		}
		await writeRecords(harperTable(BARRIERS.database, BARRIERS.table), [[node, { revision }]]);
	}

	send({ body, ...envelope }: RpcMessage): Promise<void> {
		const id = `${envelope.to} ${envelope.id}`;
		return writeRecords(this.#messages, [[id, { envelope: toJson(envelope), body: Buffer.from(body) }]]);
	}

	listen(onMessage: (message: RpcMessage) => void, onBroken: (cause: unknown) => void): Promise<unknown> {
		const onEvent = ({ value }: HarperEvent): void => {
			if (typeof value?.envelope !== 'string') return;
			// Harper may reuse the buffer that it decoded the body from.
			onMessage({ ...JSON.parse(value.envelope), body: Buffer.from(value.body as Uint8Array) } as RpcMessage);
		};
		return follow(this.#messages, onEvent, onBroken);
	}

	async copyPage(key: string): Promise<void> {
		const pages = new HarperPages();
		const page = await pages.read(key);
		if (page) await pages.write(key, headOf(page), await page.readContent());
	}

	versionsOf(key: string): Versions {
		const [row, page] = [this.#tables.schedule, this.#tables.pages].map((table) => localCopy(table, key));
		// A page that was deleted need not be copied, and a row that was must not come back.
		return [row.version ?? 0, (page.value && page.version) || 0, digestOf(plain(row.value))];
	}

	versionedRow(key: string): VersionedRecord | undefined {
		const { value, version = 0 } = localCopy(this.#tables.schedule, key);
		return value ? { key, version, value: plain(value)! } : undefined;
	}

	excerpt(table: Excerpted, after: string): Excerpt {
		return readExcerpt(this.#tables[table], after, table === 'pauses' ? 'all' : 'deletes');
	}

	merge(table: Excerpted, records: readonly VersionedRecord[]): Promise<number> {
		return mergeRecords(this.#tables[table], records);
	}

	async evict(keys: readonly string[]): Promise<void> {
		await Promise.all(this.#spread.flatMap((table) => keys.map((key) => evict(table, key))));
	}

	place(residency: (key: string) => string[] | undefined): void {
		for (const table of this.#spread) table.setResidencyById?.(residency);
	}
}
