import { messageOf } from '../../protocol/errors.ts';
import type { Log } from '../ports/log.ts';
import { MemoryAbandoned } from '../memory/index.ts';

const SLEEP_AFTER_FAILURE_MS = 250;
/** Waking a thread costs more than most passes do, so all longer sleeps end on one beat. */
const BEAT_MS = 50;

/** Runs a pass again and again until the signal fires. A pass returns how long to sleep, and one that throws is logged. */
export class Loop {
	/** Resolves once the last pass is over. */
	readonly stopped: Promise<void>;
	#isWoken = false;
	#endSleep: (() => void) | undefined;

	constructor(name: string, pass: () => Promise<number> | number, log: Log, signal: AbortSignal) {
		signal.addEventListener('abort', () => this.wake(), { once: true });
		this.stopped = this.#run(name, pass, log, signal);
	}

	/** Cuts the present sleep short, or the next one. */
	wake(): void {
		this.#isWoken = true;
		this.#endSleep?.();
	}

	async #run(name: string, pass: () => Promise<number> | number, log: Log, signal: AbortSignal): Promise<void> {
		await this.#sleep(0);
		while (!signal.aborted) {
			this.#isWoken = false;
			try {
				await this.#sleep(await pass());
			} catch (error) {
				if (signal.aborted) return;
				if (!(error instanceof MemoryAbandoned)) log.warn(`${name} failed`, messageOf(error));
				this.#isWoken = false;
				await this.#sleep(SLEEP_AFTER_FAILURE_MS);
			}
		}
	}

	async #sleep(durationMs: number): Promise<void> {
		if (durationMs > 0 && !this.#isWoken) {
			await new Promise<void>((resolve) => {
				const timer = setTimeout(resolve, toBeat(durationMs));
				this.#endSleep = (): void => {
					clearTimeout(timer);
					this.#endSleep = undefined;
					resolve();
				};
			});
		}
		await new Promise(setImmediate);
	}
}

function toBeat(durationMs: number): number {
	if (durationMs < BEAT_MS) return Math.ceil(durationMs);
	const now = Math.floor(performance.now());
	return Math.round((now + durationMs) / BEAT_MS) * BEAT_MS - now;
}
