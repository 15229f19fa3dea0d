/** Animations run on the browser's clock, so each is finished when its end comes on the page's. */
import { changes, shadowRoots } from './changes.ts';
import { addTimer } from './clock.ts';
import { FRAME_MS, frames } from './frames.ts';
import { realAnimationTime } from './native.ts';
import { wrapMethod } from './wrap.ts';

const timed = new WeakSet<Animation>();
const scripted = new Set<Animation>();
/** For each animation from `animate()`: how many ends the page has heard of before the browser has sent them. */
const earlyEnds = new WeakMap<Animation, number>();
let changesAtLastLook = -1;

export function watchAnimations(): void {
	wrapMethod(Element.prototype, 'animate', (call, args) => timeScripted(withholdRepeats(call(args) as Animation)));
	for (const name of ['play', 'reverse'] as const) {
		wrapMethod(Animation.prototype, name, (call, args, animation) => void (call(args), timeScripted(animation)));
	}
}

/** CSS starts its animations with no call that could be watched. */
export function findAnimations(): void {
	if (changesAtLastLook === changes.all) return;
	changesAtLastLook = changes.all;
	for (const tree of [document, ...shadowRoots]) tree.getAnimations().forEach(time);
}

/** What an animation holds an element at is in no attribute, and so would be lost with the script. */
export function commitAnimations(): void {
	for (const animation of scripted) {
		const { playState, effect } = animation;
		const isHolding = playState === 'finished' && /forwards|both/.test(effect?.getComputedTiming().fill ?? '');
		try {
			if (isHolding) animation.commitStyles();
		} catch {
			// Its element is not shown.
		}
	}
}

function timeScripted(animation: Animation): Animation {
	scripted.add(animation);
	time(animation);
	return animation;
}

function time(animation: Animation): void {
	const { effect, playbackRate, timeline } = animation;
	const durationMs = Number(effect?.getComputedTiming().endTime) / Math.abs(playbackRate);
	if (timed.has(animation) || timeline !== document.timeline || animation.playState !== 'running') return;
	if (!Number.isFinite(durationMs)) return start(animation);
	timed.add(animation);
	addTimer(Math.max(durationMs, FRAME_MS), () => {
		timed.delete(animation);
		if (animation.playState === 'running') finish(animation);
		else frames.isNeeded = true;
	});
}

/** An animation's listeners are called in the order in which they were added, so this one has to be its first. */
function withholdRepeats(animation: Animation): Animation {
	earlyEnds.set(animation, 0);
	animation.addEventListener('finish', (event) => {
		const count = earlyEnds.get(animation)!;
		if (!event.isTrusted || count === 0) return;
		earlyEnds.set(animation, count - 1);
		event.stopImmediatePropagation();
	});
	return animation;
}

/** The browser tells of an end only with a real frame, which takes longer than all of the animation did. */
function finish(animation: Animation): void {
	const count = earlyEnds.get(animation);
	animation.finish();
	if (count === undefined) return void (frames.isNeeded = true);
	earlyEnds.set(animation, count + 1);
	const times = { currentTime: animation.currentTime, timelineTime: document.timeline.currentTime };
	queueMicrotask(() => animation.dispatchEvent(new AnimationPlaybackEvent('finish', times)));
}

/** The browser would take some frames to start it, and tell the page only then. */
function start(animation: Animation): void {
	const { pending, currentTime, playbackRate } = animation;
	if (pending && playbackRate !== 0) animation.startTime = realAnimationTime() - Number(currentTime) / playbackRate;
}
