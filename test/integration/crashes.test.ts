import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { QueueClient } from '../../client/index.ts';
import { parseJobId } from '../../plugin/domain/job-id.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { proofSize } from '../support/proof-size.ts';
import { range, SECOND, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const ROUNDS = proofSize(1, 100);
/** A worker restart is slow, so the long form has one for every few kills. */
const KILLS_PER_RESTART = proofSize(1, 5);
const ROWS_PER_REQUEST = 25;
/** The load lasts as long as the restarts do, and would take all the processor time that they leave. */
const SCHEDULING_GAP_MS = proofSize(200, 20);
const MAX_BACKLOG = 500;
const RESULTS_PER_ROUND = 150;

/** Over 8 KB, so that Harper keeps it in a file, and different for each grant. */
const contentOf = ({ id }) => `<p>${id}</p>`.repeat(400);

/** Schedules and renders pages without a break, and remembers every acknowledgement. */
class Load {
	scheduled = new Set();
	/** The job of each page's last acknowledged result. */
	rendered = new Map();
	grantedAfterResult = [];
	isScheduling = true;
	isRendering = true;

	constructor(harper) {
		this.client = new QueueClient({ url: harper.url, ...ADMIN });
		this.scheduling = this.#schedule();
		this.rendering = Promise.all(range(3).map(() => this.#render()));
	}

	/** Sends again until it is answered, as a renderer does. */
	async #insist(send) {
		while (this.isRendering) {
			const answer = await send(AbortSignal.timeout(20 * SECOND)).catch(() => undefined);
			if (answer) return answer;
			await sleep(100);
		}
		return undefined;
	}

	async #schedule() {
		while (this.isScheduling) {
			await sleep(SCHEDULING_GAP_MS);
			if (this.scheduled.size - this.rendered.size > MAX_BACKLOG) continue;
			const urls = range(ROWS_PER_REQUEST).map((index) => urlOf(this.scheduled.size + index, `h${index % 5}.test`));
			const created = await this.#insist((signal) =>
				this.client.schedule(
					urls.map((url) => ({ url, interval: '366d' })),
					signal,
				),
			);
			if (created?.rejected.length === 0) for (const url of urls) this.scheduled.add(`${url}|desktop`);
		}
	}

	async #render() {
		while (this.isRendering) {
			const jobs = (await this.#insist((signal) => this.client.claim({ limit: 10, waitMs: 200 }, signal))) ?? [];
			for (const job of jobs) {
				// The answer to an earlier grant can be so slow that a later one has been rendered by now.
				const done = this.rendered.get(job.cacheKey);
				if (done?.dueAt === job.dueAt && done.expiresAt < job.expiresAt) this.grantedAfterResult.push([done, job]);
			}
			await Promise.all(jobs.map((job) => this.#report(job)));
		}
	}

	async #report(job) {
		const result = { id: job.id, outcome: 'rendered' };
		const status = await this.#insist((signal) => this.client.jobResult(result, contentOf(job), signal));
		if (status === 'accepted' || status === 'duplicate') this.rendered.set(job.cacheKey, job);
	}
}

describe('a real Harper that is killed and restarted', () => {
	// A claim whose answer is lost leaves its leases out until they expire.
	const harper = useHarper({ options: { leaseTime: '3s', retryDelay: 0, maxAttempts: 100 } });

	test('under load, kills and worker restarts lose no row, result or page', async (context) => {
		const load = new Load(harper);
		context.after(() => (load.isScheduling = load.isRendering = false));
		const progress = () => {
			const target = load.rendered.size + RESULTS_PER_ROUND;
			return until('more results', () => load.rendered.size >= target, 120_000);
		};
		for (const round of range(ROUNDS)) {
			await progress();
			await harper.restart('SIGKILL');
			if (round % KILLS_PER_RESTART !== 0) continue;
			await progress();
			await harper.restartWorkers().catch((error) => assert.fail(`${error.message}\n${harper.process.output}`));
		}
		load.isScheduling = false;
		await load.scheduling;
		await until('every page', () => [...load.scheduled].every((key) => load.rendered.has(key)), 120_000);
		load.isRendering = false;
		await load.rendering;

		const rows = new Map((await harper.rows()).map((row) => [row.cacheKey, row]));
		assert.deepEqual(new Set(rows.keys()), load.scheduled);
		const lost = [...load.rendered].filter(([key, { id }]) => rows.get(key).lastGrant !== parseJobId(id).token);
		assert.deepEqual({ lost, again: load.grantedAfterResult }, { lost: [], again: [] });
		for (const job of load.rendered.values()) {
			const stored = await (await load.client.page(job))?.text();
			assert.ok(stored === contentOf(job), `the page of ${job.id} reads ${stored?.slice(0, 80)}`);
		}
		context.diagnostic(`${rows.size} rows, ${ROUNDS} kills, ${ROUNDS / KILLS_PER_RESTART} worker restarts`);
	});
});
