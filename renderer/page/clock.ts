/** The page's own time. It stands still unless it is moved, so no result depends on how fast the machine or the network is. */
import { nextTask, realNow } from './native.ts';

export interface Timer {
	dueAt: number;
	/** Unset once it is cancelled. */
	run?: () => void;
}

/** A reading takes this long, so that no two are equal. */
const READING_MS = 0.001;
/** A script that runs for longer than this may be watching the clock in a loop, so its readings follow real time. */
const LONG_RUN_MS = 500;
const MAX_READING_MS = 100;

/** The latest comes first. */
const timers: Timer[] = [];
const time = { elapsedMs: 0, freeUntil: 0, isRunningFree: false };
/** What readings have added. It brings no timer nearer. */
const drift = { ms: 0, movedAt: realNow(), readAt: 0 };

/** How far the clock has been moved. */
export function elapsedMs(): number {
	return time.elapsedMs;
}

/** What the page is told has passed. */
export function readClock(): number {
	const now = realNow();
	const isLongRun = now - drift.movedAt > LONG_RUN_MS;
	drift.ms += READING_MS + (isLongRun ? Math.min(MAX_READING_MS, now - drift.readAt) : 0);
	drift.readAt = now;
	return time.elapsedMs + drift.ms;
}

export function addTimer(delayMs: number, run: () => void): Timer {
	const timer = { dueAt: time.elapsedMs + delayMs, run };
	let [low, high] = [0, timers.length];
	while (low < high) {
		const middle = (low + high) >>> 1;
		if (timers[middle].dueAt > timer.dueAt) low = middle + 1;
		else high = middle;
	}
	timers.splice(low, 0, timer);
	void runFree();
	return timer;
}

export function nextDueAt(): number {
	while (timers.length > 0 && !timers[timers.length - 1].run) timers.pop();
	return timers[timers.length - 1]?.dueAt ?? Infinity;
}

/** Moves the clock to the next timer, and runs that one. */
export function runNextTimer(): void {
	if (nextDueAt() === Infinity) return;
	const { dueAt, run } = timers.pop()!;
	if (dueAt > time.elapsedMs) [time.elapsedMs, drift.movedAt] = [dueAt, realNow()];
	try {
		run!();
	} catch (error) {
		reportError(error);
	}
	void runFree();
}

/** Lets this much time pass, whatever the page is waiting for. */
export function letTimePass(durationMs: number): void {
	time.freeUntil = Math.max(time.freeUntil, time.elapsedMs + durationMs);
	void runFree();
}

/** Timers that are due need nobody's leave. */
async function runFree(): Promise<void> {
	const isDue = (): boolean => nextDueAt() <= Math.max(time.elapsedMs, time.freeUntil);
	if (time.isRunningFree || !isDue()) return;
	time.isRunningFree = true;
	for (await nextTask(); isDue(); await nextTask()) runNextTimer();
	time.isRunningFree = false;
}
