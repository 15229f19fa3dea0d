import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { pickPorts } from '../../../cli/serve/ports.ts';
import { batchesOf } from '../../../plugin/core/batches.ts';
import { DAY_MS } from '../../../plugin/core/limits.ts';
import type { Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import { check, checkCount, perSecond, repeat, timeMs, until } from '../inside/measuring.ts';
import { idsFrom, keyOf } from '../inside/rows.ts';
import { scaled } from '../plan.ts';
import { formatCount } from '../report/print.ts';

const HOST = '127.0.0.1';
const CONCURRENCIES = [50, 200, 500, 1000];
const SCHEDULERS = 15_000;

/**
 * Starts a Redis of our own and finds BullMQ's best concurrency. `compare` gets a load that measures its rate there, from
 * taking a scheduler's job to having its next one stored.
 */
export async function withBullMq<Result>(
	{ plan, report, scratch, progress }: Bench,
	compare: (load: () => Promise<number>) => Promise<Result>,
): Promise<Result> {
	const version = /v=(\S+)/.exec(spawnSync('redis-server', ['--version'], { encoding: 'utf8' }).stdout ?? '')?.[1];
	if (!version)
		throw new Missing('there is no redis-server on the PATH; on Debian, run `apt-get install redis-server`');
	const [port] = await pickPorts(HOST, [0]);
	const folder = mkdtempSync(join(scratch, 'redis-'));
	const settings = ['--bind', HOST, '--port', String(port), '--dir', folder, '--appendonly', 'yes', '--save', ''];
	const redis = spawn('redis-server', settings, { stdio: ['ignore', 'pipe', 'inherit'] });
	const exited = once(redis, 'exit');
	const stop = (): boolean => redis.kill();
	process.once('exit', stop);
	try {
		let output = '';
		redis.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
		await until('Redis', () => output.includes('Ready to accept connections') || redis.exitCode !== null);
		check(redis.exitCode === null, `Redis did not start:\n${output}`);
		const count = scaled(SCHEDULERS, plan);
		progress.begin('BullMQ', CONCURRENCIES.length);
		const rates = await repeat(CONCURRENCIES.length, (index) =>
			drainRate(port, count, CONCURRENCIES[index]).finally(() => progress.advance()),
		);
		report.tables.push({
			title: `BullMQ, ${formatCount(count)} job schedulers on Redis ${version} with appendonly yes`,
			columns: ['Concurrency', 'Jobs a second'],
			rows: CONCURRENCIES.map((concurrency, index) => [concurrency, rates[index]]),
		});
		const best = CONCURRENCIES[rates.indexOf(Math.max(...rates))];
		return await compare(() => drainRate(port, count, best));
	} finally {
		process.off('exit', stop);
		stop();
		await exited;
	}
}

/** Each scheduler's first job is due at once, and its second in a day. */
async function drainRate(port: number, count: number, concurrency: number): Promise<number> {
	const { Queue, Worker } = await import('bullmq');
	const connection = { host: HOST, port };
	const queue = new Queue(`renders-${randomUUID()}`, { connection });
	const worker = new Worker(queue.name, async () => undefined, { connection, concurrency, autorun: false });
	try {
		const template = { opts: { removeOnComplete: true } };
		for (const ids of batchesOf(idsFrom(0, count), 500)) {
			await Promise.all(
				ids.map((id) => queue.upsertJobScheduler(`page-${id}`, { every: DAY_MS }, { ...template, data: keyOf(id) })),
			);
		}
		await worker.waitUntilReady();
		let completed = 0;
		let failure: Error | undefined;
		worker.on('completed', () => completed++).on('error', (error) => (failure = error));
		const durationMs = await timeMs(() => {
			worker.run().catch((error: Error) => (failure = error));
			return until("BullMQ's jobs", () => completed >= count || failure !== undefined, 2);
		});
		if (failure) throw failure;
		checkCount('jobs that BullMQ rescheduled', await queue.getDelayedCount(), count);
		return perSecond(count, durationMs);
	} finally {
		await worker.close();
		await queue.close();
	}
}
