/** Real frames. Observers, animations and scrolling are told of only in one, and each takes a sixtieth of a second. */
import { realFrame } from './native.ts';
import { wrapMethod } from './wrap.ts';

export const FRAME_MS = 16;
/** A paint is reported a few frames after it was drawn, and never if the page shows nothing. */
const MAX_PAINT_FRAMES = 10;

export const frames = { isNeeded: false, count: 0 };
const entriesNamed = performance.getEntriesByName.bind(performance);
let paintFramesLeft = 0;

export function watchObservers(): void {
	for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
		wrapMethod(prototype, 'observe', (call, args) => {
			frames.isNeeded = true;
			return call(args);
		});
	}
	wrapMethod(PerformanceObserver.prototype, 'observe', (call, args) => {
		const { type, entryTypes = type } = (args[0] ?? {}) as PerformanceObserverInit;
		if (String(entryTypes).includes('paint')) [frames.isNeeded, paintFramesLeft] = [true, MAX_PAINT_FRAMES];
		return call(args);
	});
}

/** A view transition would hold its update back for some frames, and then allow no frame until that has ended. */
export function skipViewTransitions(): void {
	wrapMethod(Document.prototype, 'startViewTransition', (call, args) => {
		const transition = call(args) as ViewTransition;
		const ready = transition.ready.catch(() => transition.updateCallbackDone);
		// A failed update is reported once, by the browser.
		ready.catch(() => undefined);
		transition.skipTransition();
		return Object.defineProperty(transition, 'ready', { value: ready });
	});
}

/** A page that watches for its first paint may hold its scripts back until then, so it gets as many as that takes. */
export async function drawFrame(): Promise<void> {
	frames.isNeeded = false;
	frames.count++;
	do await realFrame();
	while (paintFramesLeft-- > 0 && entriesNamed('first-contentful-paint').length === 0);
}
