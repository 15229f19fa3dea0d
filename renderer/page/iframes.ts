/** A page may wait for an iframe, as when that says who is signed in. An iframe's own scripts run in real time. */
import { beginWait } from './activity.ts';
import { onMutation } from './changes.ts';
import { findWithin } from './dom.ts';

const LOAD_MS = 3500;
const MESSAGE_MS = 1500;
const MAX_HIDDEN_PX = 1;

/** By an iframe's window: what ends the wait for its first message, or null once that has come. */
const messageWaits = new WeakMap<object, (() => void) | null>();
const loadWaits = new Map<HTMLIFrameElement, () => void>();

export function watchIframes(): void {
	onMutation(({ target, attributeName, addedNodes }) => {
		if (attributeName === 'src' || attributeName === 'srcdoc') awaitLoad(target);
		for (const node of addedNodes) {
			awaitLoad(node);
			if (window.length > 0 && node instanceof Element) findWithin(node, 'iframe').forEach(awaitLoad);
		}
		for (const iframe of loadWaits.keys()) if (!iframe.isConnected) endLoad(iframe);
	});
	document.addEventListener('load', ({ target }) => awaitMessage(target), true);
	addEventListener('message', ({ source }) => {
		if (!source) return;
		messageWaits.get(source)?.();
		messageWaits.set(source, null);
	});
}

/** One that comes earlier holds up the page's `load` event, which the worker waits for. */
function awaitLoad(node: Node): void {
	if (!(node instanceof HTMLIFrameElement) || document.readyState !== 'complete' || loadWaits.has(node)) return;
	if (!hasSource(node) || node.loading === 'lazy') return;
	loadWaits.set(node, beginWait('a frame', LOAD_MS));
	node.addEventListener('load', () => endLoad(node));
}

function endLoad(iframe: HTMLIFrameElement): void {
	loadWaits.get(iframe)?.();
	loadWaits.delete(iframe);
}

/** One of the page's own origin that nobody can see is there to say something. */
function awaitMessage(target: unknown): void {
	if (!(target instanceof HTMLIFrameElement) || !hasSource(target) || !target.contentDocument) return;
	const { contentWindow, clientWidth, clientHeight } = target;
	if (messageWaits.has(contentWindow!) || Math.min(clientWidth, clientHeight) > MAX_HIDDEN_PX) return;
	messageWaits.set(contentWindow!, beginWait('a message from a frame', MESSAGE_MS));
}

function hasSource({ src, srcdoc }: HTMLIFrameElement): boolean {
	return src.startsWith('http') || srcdoc !== '';
}
