/** The composition root: it builds the plugin's one instance on this thread from Harper's adapters. */
import { hostname } from 'node:os';
import { join } from 'node:path';
import { parentPort } from 'node:worker_threads';
import { Clustering } from './clustering.ts';
import { systemClock } from '../ports/clock.ts';
import { HttpError, messageOf } from '../../protocol/errors.ts';
import { secureRandom } from '../domain/job-id.ts';
import { quietLog } from '../ports/log.ts';
import type { Store } from '../ports/store.ts';
import type { Options } from '../../protocol/options.ts';
import { addRoleIfMissing, harper, isOwnComponent, PACKAGE_DIRECTORY } from '../harper/host.ts';
import { Invalidations } from '../invalidation/in-force.ts';
import { ServingMemory, ThreadRegistry } from '../memory/index.ts';
import { HistoryKeeper } from '../serving/history-keeper.ts';
import { PageServer } from '../serving/page-server.ts';
import type { Context } from '../sync/context.ts';
import { Loop } from './loop.ts';
import { Supervisor } from './supervisor.ts';
import { Settings, sourceFromEnvironment } from './settings.ts';
import type { OptionsSource } from '../../protocol/options-file.ts';
import { DiskGuard } from '../disk/guard.ts';
import { guardWrites, harperTable } from '../harper/api.ts';
import { openHarperDisk } from '../harper/disk.ts';
import { HarperCluster } from '../harper/cluster.ts';
import { openHarperStore, openProcessBuffer } from '../harper/store.ts';
import { startTrimming } from '../harper/trimming.ts';

export { PACKAGE_DIRECTORY };

export interface Runtime {
	settings: Settings;
	supervisor: Supervisor;
	store: Store;
	invalidations: Invalidations;
	pageServer: PageServer;
	stop(): Promise<void>;
}

let runtime: Runtime | undefined;
let refusal = 'harper-render-sweep has not been started';

export const errorLog = quietLog((line) => harper.logger.error(line), systemClock);

type Middleware = (request: never, next: never) => unknown;

/** Adds the middleware to Harper's HTTP server, and starts the plugin unless a host's configuration will. */
export function mount(forUsers: Middleware, forCrawlers: Middleware): void {
	harper.server.http(forUsers, { name: 'harper-render-sweep', after: 'authentication' });
	// A proxy may pass on a crawler's own cookies or credentials, which Harper's authentication would refuse.
	harper.server.http(forCrawlers, { name: 'harper-render-sweep crawlers', before: 'authentication', runFirst: true });
	if (isOwnComponent()) startRuntime();
}

/** Harper's class for the QueueStatus table, for a resource to extend. */
export function queueStatusTable(): new () => object {
	return harperTable('render_sweep', 'QueueStatus') as unknown as new () => object;
}

/** Throws a 503 that names the cause if the plugin could not start. */
export function currentRuntime(): Runtime {
	if (!runtime) throw new HttpError(503, refusal);
	return runtime;
}

/** Null while serving is off, and undefined if the plugin could not start. */
export function servingOptions(): Options['serving'] | undefined {
	return runtime?.settings.options.serving;
}

/** Undefined if it cannot start: the cause is then logged, and given to every request. The host keeps serving. */
export function startRuntime(hostBlock?: OptionsSource): Runtime | undefined {
	void runtime?.stop();
	runtime = undefined;
	try {
		runtime = createRuntime(hostBlock);
	} catch (error) {
		refusal = messageOf(error);
		harper.logger.error(`harper-render-sweep refuses to serve: ${refusal}`);
	}
	return runtime;
}

function createRuntime(hostBlock?: OptionsSource): Runtime {
	const ownBlock = sourceFromEnvironment() ?? { path: join(PACKAGE_DIRECTORY, 'config.yaml'), block: 'renderSweep' };
	const settings = new Settings(hostBlock ? [ownBlock, hostBlock] : [ownBlock], () => {
		if (settings.problem) harper.logger.error(`harper-render-sweep keeps its last good options: ${settings.problem}`);
		supervisor.applyOptions();
	});
	const options = (): Options => settings.options;
	const node = harper.server.hostname ?? hostname();
	const log = quietLog((line) => harper.logger.warn(line), systemClock);
	const whenReady = async (): Promise<Context> => (await supervisor.whenReady()).context;
	const clustering = new Clustering({ node, cluster: new HarperCluster(), clock: systemClock, log }, whenReady);
	clustering.place(options());
	const store = openHarperStore(() => options().indexAccess === 'auto');
	const disk = new DiskGuard(openHarperDisk(), { clock: systemClock, options });
	guardWrites(disk);
	const invalidations = new Invalidations(store.invalidations, systemClock);
	const servingMemory = ServingMemory.open(openProcessBuffer, systemClock.now());
	const servingContext = { store, invalidations, servingMemory, clock: systemClock, log, options };
	const supervisor: Supervisor = new Supervisor({
		...servingContext,
		node,
		disk,
		clustering,
		peers: clustering,
		registry: new ThreadRegistry(openProcessBuffer(ThreadRegistry.BYTE_LENGTH), systemClock),
		recordAnalytics: (value, metric) => harper.server.recordAnalytics?.(value, metric),
		random: secureRandom,
	});
	const pageServer = new PageServer(servingContext, whenReady);
	const saveHits = (): Promise<number> => pageServer.hits.save(supervisor.scheduler?.context);
	const stopping = new AbortController();
	const hitsLoop = new Loop('saving hits', saveHits, log, stopping.signal);
	const keeper = harper.server.workerIndex === 0 ? new HistoryKeeper(servingContext, node) : undefined;
	const historyLoop = keeper && new Loop('saving crawler history', () => keeper.pass(), log, stopping.signal);
	const passes = { 'reading invalidations': () => invalidations.poll(), ...startTrimming() };
	const loops = Object.entries(passes).map(([name, pass]) => new Loop(name, pass, log, stopping.signal));
	if (harper.server.workerIndex === 0 && options().rendererRoles.includes('renderer')) {
		addRoleIfMissing('renderer').catch((error: unknown) => {
			harper.logger.error(`harper-render-sweep could not add the renderer role: ${messageOf(error)}`);
		});
	}
	let stopped: Promise<void> | undefined;
	const stop = (): Promise<void> => {
		settings.close();
		stopping.abort();
		stopped ??= Promise.allSettled([
			hitsLoop.stopped.then(saveHits),
			historyLoop?.stopped.then(() => keeper!.save()),
			supervisor.stop(),
			...loops.map((loop) => loop.stopped),
		]).then(() => undefined);
		return stopped;
	};
	// A component of its own has no scope to hear `close` on.
	parentPort?.on('message', (message: { type?: unknown } | undefined) => message?.type === 'shutdown' && void stop());
	return { settings, supervisor, store, invalidations, pageServer, stop };
}
