import { QueueError } from '../connection.ts';
import type { QueueClient } from '../queue-client.ts';
import type { Job, Outlook } from '../types.ts';
import { Desk } from './desk.ts';
import type { Shift } from './shift.ts';
import { Alarm, backoffMs, PATIENCE_MS, rest, withTimeout } from './waiting.ts';

const MINUTE_MS = 60_000;
/** Under the idle timeout of common proxies. */
const LONG_POLL_MS = 20_000;
/** A stopping node answers waiting claims at once, and must not be asked again in a tight loop. */
const EMPTY_POLL_REST_MS = 100;
/** In case a wake-up is lost. */
const MAX_SLEEP_MS = MINUTE_MS;

/** Claims from one node for as long as the worker runs. */
export class Claimer {
	/** Why this node will not serve us, for as long as it will not. */
	refusal: QueueError | undefined;
	readonly #client: QueueClient;
	readonly #shift: Shift;
	readonly #onRefusal: () => void;
	readonly #alarm = new Alarm();
	readonly #desks = new Map<string, Desk>();
	readonly #inHand = new Set<Promise<void>>();
	#outlook: Outlook | undefined;
	#hasAnswered = false;

	constructor(client: QueueClient, shift: Shift, onRefusal: () => void) {
		this.#client = client;
		this.#shift = shift;
		this.#onRefusal = onRefusal;
		shift.claiming.signal.addEventListener('abort', () => this.#alarm.ring());
	}

	/** What the node last announced, or undefined while we cannot hear it. */
	hear(outlook: Outlook | undefined): void {
		this.#outlook = outlook;
		this.#alarm.ring();
	}

	/** Resolves once every job that it claimed has been seen through. */
	async run(): Promise<void> {
		const shift = this.#shift;
		for (let failures = 0; !shift.isStopping;) {
			try {
				// A node that may not answer is given no slots to sit on.
				if (failures > 0) await this.#claim({ limit: 1 }, 0);
				else if ((await this.#round()) === 'idle') break;
				failures = 0;
			} catch (error) {
				if (!shift.isStopping) await this.#backOff(error, ++failures);
			}
		}
		await Promise.all(this.#inHand);
	}

	async #round(): Promise<'idle' | undefined> {
		const shift = this.#shift;
		const { concurrency, untilIdle } = shift.settings;
		// Slots come free when renders end, so this is what stops reports from piling up.
		if (this.#inHand.size >= 2 * concurrency) return void (await this.#alarm.wait(MAX_SLEEP_MS));
		const room = Math.min(Math.ceil(concurrency / shift.nodeCount), 2 * concurrency - this.#inHand.size);
		const limit = await shift.slots.take(room);
		if (shift.isStopping) return void shift.slots.giveBack(limit);
		// A job in hand may be what holds its host at the limit.
		const wasBusy = this.#inHand.size > 0;
		if ((await this.#claim({ limit }, limit)) > 0) return undefined;
		if (!untilIdle) return void (await this.#awaitWork());
		if (!wasBusy) return 'idle';
		if (this.#inHand.size > 0 && !shift.isStopping) await this.#alarm.wait(MAX_SLEEP_MS);
		return undefined;
	}

	/** Sleeps while the node says that nothing is due. From then on a waiting claim gets the first job on time. */
	async #awaitWork(): Promise<void> {
		const shift = this.#shift;
		const wakeBy = performance.now() + MAX_SLEEP_MS;
		while (!shift.isStopping) {
			const sleepMs = Math.min(quietForMs(this.#outlook, Date.now()), wakeBy - performance.now());
			if (sleepMs <= 0) break;
			await this.#alarm.wait(sleepMs);
		}
		if (shift.isStopping || (await this.#claim({ limit: 1, waitMs: LONG_POLL_MS }, 0)) > 0) return;
		await rest(EMPTY_POLL_REST_MS, shift.claiming.signal);
	}

	/** Starts on the jobs that it gets, and returns their number. Slots that get no job are given back. */
	async #claim(claim: { limit: number; waitMs?: number }, slotCount: number): Promise<number> {
		const shift = this.#shift;
		// A claim that does not wait is heard out during a stop, so that its jobs can be released.
		const { signal } = claim.waitMs ? shift.claiming : shift.reporting;
		let jobs: Job[] = [];
		try {
			jobs = await withTimeout(PATIENCE_MS + (claim.waitMs ?? 0), signal, (limited) =>
				this.#client.claim(claim, limited),
			);
		} finally {
			shift.slots.giveBack(Math.max(0, slotCount - jobs.length));
		}
		this.#hasAnswered = true;
		this.refusal = undefined;
		if (jobs.length === 0) return 0;
		const desk = await this.#deskFor(jobs[0].callbackOrigin);
		for (const job of jobs) {
			const handling = desk.handle(job, slotCount > 0).then(() => {
				this.#inHand.delete(handling);
				this.#alarm.ring();
			});
			this.#inHand.add(handling);
		}
		return jobs.length;
	}

	/**
	 * Behind a load balancer only `callbackOrigin` leads back to the node that holds the lease. But unless that option is
	 * set the node is guessing, and behind a proxy it can guess a private address, or http for https.
	 */
	async #deskFor(callbackOrigin: string): Promise<Desk> {
		const shift = this.#shift;
		let client = this.#client;
		const known = this.#desks.get(callbackOrigin);
		if (known) return known;
		for (let failures = 0; callbackOrigin !== new URL(client.url).origin;) {
			try {
				const { options } = await withTimeout(PATIENCE_MS, shift.reporting.signal, (signal) => client.status(signal));
				if (options.callbackOrigin) client = shift.clientOf(callbackOrigin);
				break;
			} catch (error) {
				if (shift.isStopping) break;
				shift.warn(`will ask ${client.url} again where to report`, error);
				await rest(backoffMs(++failures), shift.claiming.signal);
			}
		}
		const desk = new Desk(client, shift);
		this.#desks.set(callbackOrigin, desk);
		return desk;
	}

	async #backOff(error: unknown, failures: number): Promise<void> {
		const shift = this.#shift;
		if (shift.settings.untilIdle) return shift.fail(error);
		const status = error instanceof QueueError ? error.status : undefined;
		// A node that has served us may answer 404 for a moment, while its component is deployed again.
		const isRefusal = status === 401 || status === 403 || (status === 404 && !this.#hasAnswered);
		this.refusal = isRefusal ? (error as QueueError) : undefined;
		if (isRefusal) this.#onRefusal();
		if (shift.isStopping) return;
		shift.warn(`will claim from ${this.#client.url} again`, error);
		await rest(backoffMs(failures), shift.claiming.signal);
	}
}

/** For how long a node can be left alone, unless it announces a change. */
export function quietForMs(outlook: Outlook | undefined, now: number): number {
	if (outlook === undefined || outlook.status === 'queued') return 0;
	const minute = outlook.status === 'empty' ? outlook.earliestUpcomingMinute : null;
	return typeof minute === 'number' ? minute * MINUTE_MS - now : Infinity;
}
