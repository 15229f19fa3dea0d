/** Puts all that a script can ask of time on the page's clock. */
import { changes } from './changes.ts';
import { addTimer, elapsedMs, readClock, type Timer } from './clock.ts';
import { FRAME_MS } from './frames.ts';
import { realNow } from './native.ts';
import { replaceGetter, wrapMethod } from './wrap.ts';

type Callback = (...args: unknown[]) => unknown;

/** As in any browser, timers that set each other take at least this long from this depth on. */
const NESTED_DELAY_MS = 4;
const FREE_DEPTH = 5;
/** A chain that passes through other tasks hides its depth. Past this many, no timer is free, so that time does pass. */
const FREE_TIMERS = 2000;
/** Frames are spaced out once so many in a row have changed nothing, or nothing but attributes. */
const SPARSE_FRAME_MS = 200;
const IDLE_FRAMES = 30;
const DECORATIVE_FRAMES = 150;
const IDLE_PERIOD_MS = 50;

const timersById = new Map<unknown, Timer>();
const counts = { ids: 0, depth: 0, free: 0 };
const loadedAt = realNow();
const globalEval = window.eval;

export function replaceTime(): void {
	replaceClocks();
	replaceTimers();
	replaceFrames();
	for (const name of ['clearTimeout', 'clearInterval', 'cancelAnimationFrame', 'cancelIdleCallback'] as const) {
		wrapMethod(window, name, (_call, [id]) => cancel(Number(id)));
	}
}

function pageNow(): number {
	return loadedAt + readClock();
}

function replaceClocks(): void {
	const epoch = Date.now();
	const dateNow = (): number => Math.floor(epoch + readClock());
	const stamps = new WeakMap<Event, number>();
	wrapMethod(Performance.prototype, 'now', pageNow);
	replaceGetter(AnimationTimeline.prototype, 'currentTime', (_timeline, time) =>
		typeof time === 'number' ? pageNow() : time,
	);
	replaceGetter(Event.prototype, 'timeStamp', (event) => stamps.get(event) ?? stamps.set(event, pageNow()).get(event)!);
	wrapMethod(Date, 'now', dateNow);
	window.Date = new Proxy(Date, {
		construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [dateNow()], subclass),
		apply: (target) => String(new target(dateNow())),
	});
	Reflect.set(Date.prototype, 'constructor', Date);
}

function replaceTimers(): void {
	for (const name of ['setTimeout', 'setInterval'] as const) {
		wrapMethod(window, name, (_call, [handler, delay, ...args]) => {
			const run = (): unknown =>
				typeof handler === 'function' ? Reflect.apply(handler, window, args) : globalEval(String(handler));
			const delayMs = Math.max(0, Number(delay) | 0);
			const id = ++counts.ids;
			const repeat = (): unknown => (start(id, delayMs, repeat), run());
			return start(id, delayMs, name === 'setInterval' ? repeat : run);
		});
	}
	wrapMethod(window, 'requestIdleCallback', (_call, [callback]) => {
		let leftMs = IDLE_PERIOD_MS;
		const deadline = { didTimeout: false, timeRemaining: () => Math.max(0, (leftMs -= 0.1)) };
		return start(++counts.ids, FRAME_MS, () => (callback as Callback)(deadline));
	});
	wrapMethod(AbortSignal, 'timeout', (_call, [delayMs]) => {
		const controller = new AbortController();
		addTimer(Number(delayMs), () => controller.abort(new DOMException('signal timed out', 'TimeoutError')));
		return controller.signal;
	});
	wrapMethod(scheduler, 'postTask', (call, [callback, given]) => {
		const { delay, ...options } = (given ?? {}) as { delay?: number };
		if (!delay) return call([callback, given]);
		return new Promise((resolve) => addTimer(delay, () => resolve(call([callback, options]))));
	});
}

function start(id: number, delayMs: number, run: () => unknown): number {
	const depth = counts.depth + 1;
	const leastMs = depth > FREE_DEPTH ? NESTED_DELAY_MS : Number(delayMs === 0 && ++counts.free > FREE_TIMERS);
	const timer = addTimer(Math.max(delayMs, leastMs), () => {
		timersById.delete(id);
		// It stays set for the promises that the callback settles.
		counts.depth = depth;
		run();
	});
	timersById.set(id, timer);
	return id;
}

function cancel(id: number): void {
	const timer = timersById.get(id);
	if (timer) timer.run = undefined;
	timersById.delete(id);
}

function replaceFrames(): void {
	let next = { dueAt: 0, time: 0 };
	const streak = { idle: 0, decorative: 0, all: 0, content: 0 };

	function planFrame(): void {
		streak.idle = changes.all === streak.all ? streak.idle + 1 : 0;
		streak.decorative = changes.content === streak.content ? streak.decorative + 1 : 0;
		[streak.all, streak.content] = [changes.all, changes.content];
		const isSparse = streak.idle > IDLE_FRAMES || streak.decorative > DECORATIVE_FRAMES;
		next = { dueAt: elapsedMs() + (isSparse ? SPARSE_FRAME_MS : FRAME_MS), time: 0 };
	}

	wrapMethod(window, 'requestAnimationFrame', (_call, [callback]) => {
		if (next.dueAt <= elapsedMs()) planFrame();
		const frame = next;
		return start(++counts.ids, frame.dueAt - elapsedMs(), () => (callback as Callback)((frame.time ||= pageNow())));
	});
}
