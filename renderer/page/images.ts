/** No image is fetched, but a page may wait for one before it shows its content, so each is said to have loaded. */
import { SIZE_QUESTION } from './api.ts';
import { onMutation } from './changes.ts';
import { addTimer } from './clock.ts';
import { replaceGetter, wrapConstructor, wrapMethod } from './wrap.ts';

/** A dialog is the one way to ask the worker a question and wait for the answer. */
const ask = window.prompt.bind(window);

export function pretendImagesLoad(): void {
	const announced = new WeakMap<HTMLImageElement, string>();

	function announce(image: HTMLImageElement): void {
		const source = image.src + image.srcset;
		if (source === '' || image.src.startsWith('data:') || announced.get(image) === source) return;
		announced.set(image, source);
		addTimer(0, () => image.dispatchEvent(new Event('load')));
	}

	function announceWithin(node: Node): void {
		if (node instanceof HTMLImageElement) announce(node);
		else if (node instanceof Element) node.querySelectorAll('img').forEach(announce);
	}

	function noteMutation({ target, addedNodes }: MutationRecord): void {
		if (target instanceof HTMLImageElement) announce(target);
		else addedNodes.forEach(announceWithin);
	}
	onMutation(noteMutation);

	// A page may also load an image that it never attaches.
	const observer = new MutationObserver((mutations) => mutations.forEach(noteMutation));
	const watch = <Made>(made: Made): Made => {
		if (made instanceof HTMLImageElement) observer.observe(made, { attributeFilter: ['src', 'srcset'] });
		return made;
	};
	wrapConstructor('Image', (construct, args) => watch(construct(args)));
	wrapMethod(Document.prototype, 'createElement', (call, args) => watch(call(args)));
	HTMLImageElement.prototype.decode = () => Promise.resolve();
	replaceGetter(HTMLImageElement.prototype, 'complete', () => true);
	tellSizes();
}

function tellSizes(): void {
	const sizes = new Map<string, number[]>();
	function sizeOf({ src, currentSrc }: HTMLImageElement, side: number): number {
		const url = currentSrc || src;
		if (!url.startsWith('http')) return 0;
		if (!sizes.has(url)) sizes.set(url, (ask(SIZE_QUESTION, url) ?? '').split(' ').map(Number));
		return sizes.get(url)![side] || 0;
	}
	const { prototype } = HTMLImageElement;
	for (const [side, name] of (['naturalWidth', 'naturalHeight'] as const).entries()) {
		replaceGetter(prototype, name, (image, value) => value || sizeOf(image, side));
	}
	for (const [side, name] of (['width', 'height'] as const).entries()) {
		replaceGetter(prototype, name, (image, value) => value || (image.isConnected ? 0 : sizeOf(image, side)));
	}
}
