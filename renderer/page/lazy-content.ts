/** Brings in what a page loads only when a visitor scrolls to it. The reach is bounded, so an endless list ends. */
import { changes } from './changes.ts';
import { addTimer } from './clock.ts';
import { wrapConstructor, wrapMethod } from './wrap.ts';

const REACH_PX = 10_000;
/** A listener may put off its work until scrolling stops. */
const PAUSE_MS = 300;

const scrolling = { isWatched: false, isUnderWay: false, reachedPx: 0, contentSeen: -1 };

export function watchLazyContent(): void {
	// A wide margin does what scrolling would, at the cost of one frame.
	wrapConstructor<IntersectionObserver>('IntersectionObserver', (construct, [callback, options]) =>
		construct([callback, { ...(options as object), rootMargin: `${REACH_PX}px`, scrollMargin: `${REACH_PX}px` }]),
	);
	wrapMethod(EventTarget.prototype, 'addEventListener', (call, args, target) => {
		if (args[0] === 'scroll' && (!target || target === window || target === document)) scrolling.isWatched = true;
		return call(args);
	});
}

/** For a page that listens to `scroll` instead. It goes down a screen at a time, and back to the top. True until it is back. */
export function scrollThrough(): boolean {
	if (!scrolling.isUnderWay && scrolling.contentSeen !== changes.content && (scrolling.isWatched || window.onscroll)) {
		scrolling.contentSeen = changes.content;
		if (scrolling.reachedPx < bottomPx()) scrollOn();
	}
	return scrolling.isUnderWay;
}

function bottomPx(): number {
	return Math.min(document.documentElement.scrollHeight - innerHeight, REACH_PX);
}

function scrollOn(): void {
	const bottom = bottomPx();
	scrolling.isUnderWay = scrolling.reachedPx < bottom;
	if (scrolling.isUnderWay) {
		scrolling.reachedPx = Math.min(scrolling.reachedPx + innerHeight, bottom);
		addTimer(PAUSE_MS, scrollOn);
	}
	scrollTo({ top: scrolling.isUnderWay ? scrolling.reachedPx : 0, behavior: 'instant' });
	// The browser would send this only with a real frame.
	document.dispatchEvent(new Event('scroll', { bubbles: true }));
}
