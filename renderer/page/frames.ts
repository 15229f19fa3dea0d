/** Real frames. Observers and the ends of animations are told of only in one, and each takes a sixtieth of a second. */
import { changes } from './changes.ts';
import { realFrame } from './native.ts';
import { wrapMethod } from './wrap.ts';

export const frames = { isNeeded: false, count: 0 };
const observers = { exist: false, changesSeen: 0 };

export function watchObservers(): void {
	for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
		wrapMethod(prototype, 'observe', (call, args) => {
			frames.isNeeded = observers.exist = true;
			return call(args);
		});
	}
}

/** Whether an observer may have missed a change. */
export function isFrameOwed(): boolean {
	return frames.isNeeded || (observers.exist && observers.changesSeen !== changes.all);
}

export async function drawFrame(): Promise<void> {
	frames.isNeeded = false;
	frames.count++;
	observers.changesSeen = changes.all;
	await realFrame();
}
