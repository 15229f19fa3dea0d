import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { componentDirectory, HarperProcess, type HarperSetup } from './harper-process.ts';
import { joinCluster, readConnections } from './join.ts';
import { stageSchema } from './stage.ts';

const POLL_MS = 200;
/** A connection also looks idle just before its copy begins. */
const IDLE_POLLS = 5;
const CONNECT_PATIENCE_MS = 30_000;

/**
 * Gives a new node its first copy of a cluster's data, in a Harper of one thread and no plugin, which it then stops. Two
 * threads of harperdb 4.7 that each meet new record shapes, in different databases, can wait on each other for ever.
 */
export async function takeFirstCopy(setup: HarperSetup & { join: string }, signal?: AbortSignal): Promise<void> {
	const marker = join(setup.root, 'joined');
	if (existsSync(marker)) return;
	stageSchema(componentDirectory(setup.root));
	const harper = await HarperProcess.spawn({ ...setup, threads: 1 });
	const stop = (): void => void harper.stop();
	signal?.addEventListener('abort', stop);
	try {
		await harper.whenStarted();
		await joinCluster(harper, setup.join);
		await whenCopied(harper);
	} finally {
		signal?.removeEventListener('abort', stop);
		await harper.stop();
	}
	writeFileSync(marker, `${setup.join}\n`);
}

async function whenCopied(harper: HarperProcess): Promise<void> {
	const deadline = Date.now() + CONNECT_PATIENCE_MS;
	const idlePolls = new Map<string, number>();
	while (idlePolls.size === 0 || [...idlePolls.values()].some((count) => count < IDLE_POLLS)) {
		if (idlePolls.size === 0 && Date.now() > deadline) throw new Error('Harper did not connect to any peer');
		await sleep(POLL_MS);
		for (const { name, database_sockets: sockets = [] } of await readConnections(harper)) {
			for (const { database, connected, lastReceivedStatus } of sockets) {
				const id = `${name} ${database}`;
				if (connected) idlePolls.set(id, (idlePolls.get(id) ?? 0) + Number(lastReceivedStatus !== 'Receiving'));
				else idlePolls.delete(id);
			}
		}
	}
}
