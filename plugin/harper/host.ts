/** The Harper process around the plugin: its globals, and how it came to load us. */
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findTable } from './api.ts';

export interface HarperServer {
	hostname?: string;
	workerIndex?: number;
	nodes?: { name?: string }[];
	config?: Record<string, unknown> & {
		componentsRoot?: string;
		rootPath?: string;
		storage?: { blobPaths?: string[] | null };
		replication?: { routes?: unknown[] | null };
	};
	operation(operation: object, context: object, authorize: boolean): Promise<unknown>;
	http(handler: (request: never, next: never) => unknown, options?: object): unknown;
	recordAnalytics?(value: number, metric: string): void;
}

/** What Harper passes to `handleApplication`. */
export interface Scope {
	configFilePath: string;
	pluginName: string;
	options: { on(event: 'change', listener: () => void): unknown };
	on(event: 'close', listener: () => unknown): unknown;
}

export const harper = globalThis as unknown as {
	server: HarperServer;
	createBlob(content: Uint8Array, options: object): Blob;
	logger: Record<'warn' | 'error', (line: string) => void>;
};

/** This file runs as dist/plugin/harper/host.js. */
export const PACKAGE_DIRECTORY = resolve(dirname(fileURLToPath(import.meta.url)), '../../..');

/**
 * Whether Harper runs this package as a component of its own. Otherwise some configuration names it as a `package`, and
 * `handleApplication` will be called with that configuration's options.
 */
export function isOwnComponent(): boolean {
	const { config = {} } = harper.server;
	const componentsRoot = resolve(config.rootPath ?? '', config.componentsRoot ?? 'components');
	const deployed = (existsSync(componentsRoot) ? readdirSync(componentsRoot) : [])
		.filter((name) => !(config[name] as { package?: unknown } | undefined)?.package)
		.map((name) => join(componentsRoot, name));
	const ownPath = realpathSync(PACKAGE_DIRECTORY);
	return [process.env.RUN_HDB_APP, ...deployed].some(
		(path) => path && existsSync(path) && realpathSync(path) === ownPath,
	);
}

/** The nodes that Harper replicates with. Undefined if there are none and none are expected. */
export function replicationPeers(): string[] | undefined {
	const { nodes, hostname, config } = harper.server;
	// `server.nodes` is empty for a while after a start, and may hold nameless entries.
	const stored = findTable('system', 'hdb_nodes')?.primaryStore?.getRange({ start: '' }) ?? [];
	const names = [...(nodes ?? []), ...[...stored].map(({ value }) => value)].map((node) => node?.name);
	const peers = [...new Set(names)].filter((name): name is string => typeof name === 'string' && name !== hostname);
	const areExpected = Boolean(config?.replication?.routes?.length) || process.env.RENDER_SWEEP_EXPECTS_PEERS === 'true';
	return peers.length > 0 || areExpected ? peers : undefined;
}

/** Harper's own roles.yaml would overwrite the permissions of a role of this name that a deployment already has. */
export async function addRoleIfMissing(role: string): Promise<void> {
	const roles = (await harper.server.operation({ operation: 'list_roles' }, {}, false)) as Iterable<{ role: string }>;
	if ([...roles].some((known) => known.role === role)) return;
	const addRole = { operation: 'add_role', role, permission: { super_user: false } };
	// `server.operation` sets this key on what it is given, and add_role then rejects the key as unknown.
	Object.defineProperty(addRole, 'bypass_auth', { enumerable: false, writable: true });
	await harper.server.operation(addRole, {}, false);
}
