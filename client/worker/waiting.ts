import { setTimeout as sleep } from 'node:timers/promises';

/** How long a node may take to answer, beyond any wait that was asked of it. */
export const PATIENCE_MS = 30_000;

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

/** It doubles, and is jittered so that a fleet does not come back all at once. */
export function backoffMs(failures: number): number {
	return Math.ceil(Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1)) * (1 - Math.random() / 2));
}

/** A sleep that the signal ends early, and quietly. */
export async function rest(durationMs: number, signal: AbortSignal): Promise<void> {
	await sleep(durationMs, undefined, { signal }).catch(() => undefined);
}

/** On Node 20 `AbortSignal.any` leaks for as long as its source lives, and can lose a timeout to the collector. */
export async function withTimeout<Value>(
	limitMs: number,
	outer: AbortSignal,
	work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
	outer.throwIfAborted();
	const inner = new AbortController();
	const passOn = (): void => inner.abort(outer.reason);
	const timer = setTimeout(
		() => inner.abort(new DOMException(`timed out after ${limitMs} ms`, 'TimeoutError')),
		limitMs,
	);
	outer.addEventListener('abort', passOn);
	try {
		return await work(inner.signal);
	} finally {
		clearTimeout(timer);
		outer.removeEventListener('abort', passOn);
	}
}

export function whenAborted(signal: AbortSignal): Promise<void> {
	return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}

/** Wakes one sleeper, who then looks again at whatever it was waiting for. */
export class Alarm {
	#wake: (() => void) | undefined;

	ring(): void {
		this.#wake?.();
	}

	wait(limitMs: number): Promise<void> {
		return new Promise((resolve) => {
			const timer = setTimeout(resolve, limitMs);
			this.#wake = (): void => {
				clearTimeout(timer);
				resolve();
			};
		});
	}
}
