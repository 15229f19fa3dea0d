/** Moves the clock while the page waits for nothing else, until it has no more to do. The worker says when it may. */
import { activity, beginWait } from './activity.ts';
import { findAnimations } from './animations.ts';
import type { Progress, Step } from './api.ts';
import { changes } from './changes.ts';
import { elapsedMs, letTimePass, nextDueAt, runNextTimer } from './clock.ts';
import { findAll, treesOf } from './dom.ts';
import { drawFrame, frames } from './frames.ts';
import { scrollThrough } from './lazy-content.ts';
import { realClearTimeout, realPause, realSetTimeout, untilIdle } from './native.ts';
import { takeUses } from './responses.ts';
import { readState } from './state.ts';

/** About 15 s. It is no round number, so that no slide show changes just then. */
const HORIZON_MS = 15_450;
/** What began just before the horizon gets this long to end, but only so often. */
const OVERTIME_MS = 500;
const LAST_HORIZON_MS = 17_000;
/** How far the clock goes for a page that has yet to say that it is ready, and how far after it has. */
const SIGNAL_HORIZON_MS = 120_000;
const AFTER_READY_MS = 100;
/** An `import()` cannot be watched, so the worker is asked again after a stretch of time. */
const STRETCH_MS = { least: 100, most: 1000 };
/** Past this many, a frame is drawn only at the end of a stretch. */
const PROMPT_FRAMES = 10;
/** A page that something real keeps changing, such as a socket, is taken after this many looks. */
const MAX_LAST_LOOKS = 20;
/** A page that is still blank may be waiting for something that we cannot see. */
const BLANK_MS = 1500;
const BLANK_LOOK_MS = 100;
const REPORT_EVERY_MS = 250;
/** A page that is never idle may be spinning until a timer fires. After this many reports, it gets real time. */
const BUSY_REPORTS = 20;
/** A later reload is the page refreshing itself. */
const LAST_RELOAD_MS = 2000;

const state = { horizonMs: HORIZON_MS, readyAt: Infinity, lastLooks: 0, blankMs: 0, busyReports: 0 };
let stepping: Promise<boolean> | undefined;

export function watchNavigation(): void {
	navigation.addEventListener('navigate', (event) => {
		const { destination, navigationType } = event;
		if (destination.sameDocument || !destination.url.startsWith('http')) return;
		const isReload = navigationType === 'reload' || destination.url === location.href;
		if (isReload && elapsedMs() > LAST_RELOAD_MS) return event.preventDefault();
		const end = beginWait('another page');
		event.signal.addEventListener('abort', end);
		// A router has intercepted it, and the document stays.
		navigation.addEventListener('currententrychange', end, { once: true });
	});
}

/** Resolves when the worker has something to decide, and otherwise a few times a second. */
export async function advance(step: Step): Promise<Progress> {
	stepping ??= takeStep(step).finally(() => (stepping = undefined));
	let timer = 0;
	const timeUp = new Promise<undefined>((resolve) => (timer = realSetTimeout(resolve, REPORT_EVERY_MS)));
	const isAtRest = await Promise.race([stepping, timeUp]);
	realClearTimeout(timer);
	const isBusy = isAtRest === undefined;
	if (isBusy && activity.waits.size === 0 && ++state.busyReports > BUSY_REPORTS) letTimePass(REPORT_EVERY_MS);
	const [wait] = activity.waits;
	return {
		awaited: isBusy ? (wait?.what ?? 'its scripts, which stay busy') : undefined,
		isAtRest: isAtRest ?? false,
		readyState: document.readyState,
		prerenderReady: readySignal(),
		hasSelector: hasSelector(step),
		requestCount: changes.requests,
		uses: takeUses(),
	};
}

/** True if the page is at rest. */
async function takeStep(step: Step): Promise<boolean> {
	const mayGoOn = async (): Promise<boolean> => {
		await untilQuiet();
		return changes.requests === step.afterRequests;
	};
	if (!(await mayGoOn())) return false;
	const isSelectorOwed = !hasSelector(step);
	const isTimerDue = (): boolean => nextDueAt() <= horizonOf(isSelectorOwed);
	let stretchEnd: number | undefined;
	for (;;) {
		// If no timer is left, the last look draws that frame.
		if (frames.isNeeded && isTimerDue() && (frames.count < PROMPT_FRAMES || stretchEnd === undefined))
			await drawFrame();
		if (stretchEnd === undefined) {
			findAnimations();
			if (scrollThrough()) giveOvertime();
			if (!(await mayGoOn())) return false;
			stretchEnd = nextDueAt() + Math.min(STRETCH_MS.most, Math.max(STRETCH_MS.least, elapsedMs() / 2));
		}
		if (!isTimerDue()) break;
		if (nextDueAt() > stretchEnd) return false;
		runNextTimer();
		if (!(await mayGoOn())) return (giveOvertime(), false);
	}
	return takeLastLook(mayGoOn, isTimerDue);
}

/** No timer is left. True unless a real frame brings anything more. */
async function takeLastLook(mayGoOn: () => Promise<boolean>, isTimerDue: () => boolean): Promise<boolean> {
	const changesBefore = changes.all;
	findAnimations();
	if (scrollThrough()) giveOvertime();
	if (isTimerDue()) return false;
	await drawFrame();
	if (!(await mayGoOn()) || isTimerDue()) return false;
	if (changes.all !== changesBefore && ++state.lastLooks <= MAX_LAST_LOOKS) return false;
	const { isBlank, errors } = readState();
	if (!isBlank || errors.length > 0 || (state.blankMs += BLANK_LOOK_MS) > BLANK_MS) return true;
	await realPause(BLANK_LOOK_MS);
	return false;
}

async function untilQuiet(): Promise<void> {
	for (await untilIdle(); activity.waits.size > 0; await untilIdle()) {
		await new Promise<void>((resolve) => (activity.onEnd = resolve));
	}
	state.busyReports = 0;
}

function horizonOf(isSelectorOwed: boolean): number {
	const isReady = readySignal();
	if (isSelectorOwed || isReady === false) {
		state.horizonMs = Math.max(state.horizonMs, elapsedMs() + OVERTIME_MS);
		state.readyAt = Infinity;
		return SIGNAL_HORIZON_MS;
	}
	if (isReady) state.readyAt = Math.min(state.readyAt, elapsedMs());
	return Math.min(state.horizonMs, state.readyAt + AFTER_READY_MS);
}

function giveOvertime(): void {
	state.horizonMs = Math.max(state.horizonMs, Math.min(LAST_HORIZON_MS, elapsedMs() + OVERTIME_MS));
}

function readySignal(): boolean | undefined {
	const prerenderReady: unknown = Reflect.get(window, 'prerenderReady');
	return typeof prerenderReady === 'boolean' ? prerenderReady : undefined;
}

function hasSelector({ waitFor }: Step): boolean {
	return waitFor === undefined || treesOf(document).some((tree) => findAll(tree, waitFor).length > 0);
}
