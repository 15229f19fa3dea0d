/** Animations run on the browser's clock, so each is finished when its end comes on the page's. */
import { changes, shadowRoots } from './changes.ts';
import { addTimer } from './clock.ts';
import { frames } from './frames.ts';
import { realAnimationTime } from './native.ts';
import { wrapMethod } from './wrap.ts';

const timed = new WeakSet<Animation>();
const scripted = new Set<Animation>();
let changesAtLastLook = -1;

export function watchAnimations(): void {
	wrapMethod(Element.prototype, 'animate', (call, args) => timeScripted(call(args) as Animation));
	wrapMethod(Animation.prototype, 'play', (call, args, animation) => void (call(args), timeScripted(animation)));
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
	addTimer(durationMs, () => {
		timed.delete(animation);
		if (animation.playState === 'running') animation.finish();
		frames.isNeeded = true;
	});
}

/** The browser would take some frames to start it, and tell the page only then. */
function start(animation: Animation): void {
	const { pending, currentTime, playbackRate } = animation;
	if (pending && playbackRate !== 0) animation.startTime = realAnimationTime() - Number(currentTime) / playbackRate;
}
