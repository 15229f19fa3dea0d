import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { basicAuthorization } from '../../cli/serve/credentials.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { proofSize } from '../support/proof-size.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

/** Longer than any thread may be silent. */
const STOP_MS = 6200;
/** With more threads than cores, some wake from a stop well before the others. */
const THREADS = 4;
const ROWS = 1000;
const REPORTS = 10;

const CLAIM = `POST /render_queue/claim HTTP/1.1\r\nhost: a.test\r\nauthorization: ${basicAuthorization(ADMIN)}\r\ncontent-length: 2\r\n\r\n{}`;

describe('a process that is interrupted', () => {
	const harper = useHarper({ threads: THREADS });

	/** Stops the process while results and `schedule` calls wait for each other's rows. Returns the results' statuses. */
	async function reportAcrossStop(jobs) {
		let isRunning = true;
		let rewrites = 0;
		const loads = range(2 * THREADS).map(async (first) => {
			for (let round = first; isRunning; round++, rewrites++) {
				await harper.schedule(jobs.map(({ url }) => ({ url, fromSitemap: round % 2 === 0 })));
			}
		});
		await until('the rewrites', () => rewrites >= 2);
		// Each report has rows in every part of a rewrite.
		const reports = range(REPORTS).map((part) => harper.report(jobs.filter((_, index) => index % REPORTS === part)));
		await Promise.race(reports);
		process.kill(harper.process.pid, 'SIGSTOP');
		await sleep(STOP_MS);
		process.kill(harper.process.pid, 'SIGCONT');
		const statuses = await Promise.all(reports).finally(() => (isRunning = false));
		await Promise.all(loads);
		return statuses.flat();
	}

	test('by stops of all its threads loses no accepted result, and grants no occurrence again', async () => {
		for (const stop of range(proofSize(2, 10))) {
			const urls = range(ROWS).map((index) => urlOf(`${stop}-${index}`));
			await harper.schedule(urls.map((url) => ({ url, interval: '100d', nextRenderTime: Date.now() })));
			const statuses = await reportAcrossStop(await harper.claimAll(ROWS));
			assert.deepEqual(new Set(statuses), new Set(['accepted']));
			const lost = (await harper.rows()).filter(({ nextRenderTime }) => nextRenderTime <= Date.now());
			assert.equal(lost.length, 0, `${lost.length} results were lost at stop ${stop + 1}`);
			assert.deepEqual(await harper.claim(), []);
		}
		await harper.reset();
	});

	async function openSocket() {
		const socket = connect(harper.ports[0], harper.host).resume();
		await once(socket, 'connect');
		return socket;
	}

	/** Harper is stopped meanwhile, so that each hang-up is certain to arrive before its claim is read. */
	async function claimAndHangUp() {
		const { pid } = harper.process;
		const sockets = await Promise.all(range(8).map(() => until('the port', () => openSocket().catch(() => false))));
		const closed = sockets.map((socket) => once(socket, 'close'));
		process.kill(pid, 'SIGSTOP');
		await until('the stop', () => readFileSync(`/proc/${pid}/status`, 'utf8').includes('T (stopped)'));
		await Promise.all(sockets.map((socket) => once(socket.end(CLAIM), 'finish')));
		process.kill(pid, 'SIGCONT');
		await Promise.allSettled(closed);
	}

	test('by a start or a stall ranks every due row, and leases nothing to callers who hung up meanwhile', async () => {
		const keys = range(5000).map((index) => (index % 500 === 499 ? `no url ${index}` : keyOf(index)));
		await harper.upsert(keys.map((cacheKey, index) => ({ cacheKey, nextRenderTime: 1e12 + index })));
		await harper.process.stop('SIGTERM');
		await harper.spawn();
		await claimAndHangUp();
		// The threads share a cold start's sweep.
		const { due, invalid, rowsScanned } = await harper.untilStatus('the sweep', ({ ranked }) => ranked);
		assert.deepEqual({ due, invalid, rowsScanned }, { due: 4990, invalid: 10, rowsScanned: 5000 });
		await assertNothingIsLeased('a start');
		await claimAndHangUp();
		await assertNothingIsLeased('a stall');
		assert.deepEqual(
			(await harper.claim(499)).map(({ cacheKey, attempt }) => [cacheKey, attempt]),
			keys.slice(0, 499).map((key) => [key, 1]),
		);
		assert.doesNotMatch(harper.process.output, /abort listeners added/);

		async function assertNothingIsLeased(when) {
			await harper.untilEveryThread('the rows', (status) => status.due + status.leased === due);
			assert.equal((await harper.call('status')).leased, 0, `after ${when}`);
		}
	});
});
