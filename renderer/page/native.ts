/** Real time and real tasks, taken before the page's clock replaces them. */

export const realSetTimeout = window.setTimeout.bind(window);
export const realClearTimeout = window.clearTimeout.bind(window);
export const realNow = performance.now.bind(performance);
const realRequestFrame = window.requestAnimationFrame.bind(window);
const readTimeline = Object.getOwnPropertyDescriptor(AnimationTimeline.prototype, 'currentTime')!.get!;
const postTask = scheduler.postTask.bind(scheduler);

export function realPause(durationMs: number): Promise<void> {
	return new Promise((resolve) => realSetTimeout(resolve, durationMs));
}

export function realFrame(): Promise<number> {
	return new Promise(realRequestFrame);
}

/** No later frame is dated before this, though on a busy machine one may be dated before `realNow()`. */
export function realAnimationTime(): number {
	return Number(readTimeline.call(document.timeline));
}

/** Takes its turn with the page's own tasks. */
export function nextTask(): Promise<void> {
	return postTask(() => undefined);
}

/** Resolves only when the page has no task left, such as the slices in which a framework renders. */
export function untilIdle(): Promise<void> {
	return postTask(() => undefined, { priority: 'background' });
}
