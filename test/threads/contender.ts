// A whole Supervisor on a real thread, which claims and reports as fast as it can until it is terminated.
import { parentPort, workerData } from 'node:worker_threads';
import { systemClock } from '../../plugin/ports/clock.ts';
import { Unavailable } from '../../protocol/errors.ts';
import { secureRandom, toJobId } from '../../plugin/domain/job-id.ts';
import { readStatus } from '../../plugin/status/status.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { completeJobs } from '../../plugin/jobs/complete-jobs.ts';
import { Supervisor } from '../../plugin/app/supervisor.ts';
import { SharedTable } from './shared-table.ts';
import { Tally } from './tally.ts';

const { options, buffers } = workerData;
const tally = new Tally(buffers.tally);
const service = new Supervisor({
	node: 'node-a',
	registry: new ThreadRegistry(buffers.registry, systemClock),
	store: new SharedTable(buffers.table),
	clock: systemClock,
	log: { warn: () => {} },
	options: () => options,
	random: secureRandom,
});

async function claimAndReport({ context }) {
	const grants = await context.claims.claim({ limit: 64, waitMs: 100 });
	const handBacks = grants.map((grant) => tally.take(grant));
	await systemClock.sleep(0);
	for (const handBack of handBacks) handBack();
	const results = grants.map(({ token, key }) => ({ id: toJobId(token, key), outcome: 'rendered' }));
	for (const [index, status] of (await completeJobs(context, results)).entries()) {
		if (status === 'accepted') tally.acknowledge(grants[index]);
	}
}

await service.whenReady();
parentPort.on('message', async () => parentPort.postMessage(readStatus((await service.whenReady()).context)));
parentPort.postMessage('ready');
for (;;) {
	try {
		await claimAndReport(await service.whenReady());
	} catch (error) {
		if (!(error instanceof Unavailable)) throw error;
	}
}
