/** Says whether the page has come to rest, and what it has to show. */
import { activity, nativeRequestFrame, nativeSetTimeout } from './activity.ts';
import type { PageState } from './api.ts';
import { attributeOf, findAll, nameOf, shownChildren, treesOf } from './dom.ts';
import { pageErrors } from './errors.ts';
import { scrollThrough } from './lazy-content.ts';
import { responseUses } from './responses.ts';

const STILL_MS = 40;
const MAX_OBSERVE_MS = 300;
const MOUNT_POINTS = '#root, #app, #__next, #__nuxt, app-root, main';
const PLACEHOLDER = /^[^\p{L}\p{N}]*(?:(?:loading|please wait)[^.…]{0,30})?[^\p{L}\p{N}]*$/iu;
const TEXTLESS: ReadonlySet<string> = new Set(['script', 'style', 'noscript', 'template']);

export async function observe(waitFor?: string): Promise<PageState> {
	const isStill = await untilStill();
	const text = textOf(findAll(document, 'body').at(0));
	const mountPoint = findAll(document, MOUNT_POINTS).at(0);
	const prerenderReady: unknown = Reflect.get(window, 'prerenderReady');
	return {
		isLoading: document.readyState === 'loading',
		isStill,
		isWaiting: activity.pending.size > 0 || document.readyState !== 'complete',
		prerenderReady: typeof prerenderReady === 'boolean' ? prerenderReady : undefined,
		hasSelector: waitFor === undefined || treesOf(document).some((tree) => findAll(tree, waitFor).length > 0),
		isBlank: PLACEHOLDER.test(mountPoint ? textOf(mountPoint) : text),
		textLength: text.length,
		uses: Object.fromEntries(responseUses),
		hasStream: activity.hasStream,
		errors: [...pageErrors],
	};
}

/** False if the page was still changing when the time was up. */
async function untilStill(): Promise<boolean> {
	const deadline = performance.now() + MAX_OBSERVE_MS;
	do {
		await new Promise((resolve) => nativeSetTimeout(resolve, STILL_MS));
		if (document.readyState !== 'loading') await scrollThrough();
		if (activity.needsFrame) {
			activity.needsFrame = false;
			// An observer hears of a frame only after it is drawn.
			await new Promise(nativeRequestFrame);
			await new Promise(nativeRequestFrame);
		}
		// A framework may work in slices for a long time before it touches the DOM.
		const idle = await new Promise<IdleDeadline>((resolve) =>
			requestIdleCallback(resolve, { timeout: MAX_OBSERVE_MS }),
		);
		if (!idle.didTimeout && performance.now() - activity.changedAt >= STILL_MS) return true;
	} while (performance.now() < deadline);
	return false;
}

function textOf(node: Node | undefined): string {
	if (node instanceof Text) return node.data.trim();
	if (!(node instanceof Element) || TEXTLESS.has(nameOf(node))) return '';
	if (nameOf(node) === 'img') return attributeOf(node, 'alt')?.trim() ?? '';
	return shownChildren(node).map(textOf).filter(Boolean).join(' ');
}
