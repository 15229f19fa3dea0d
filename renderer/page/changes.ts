/** Counts what happens to the document and its shadow roots. */
import { wrapMethod } from './wrap.ts';

export const changes = {
	all: 0,
	/** Of text and elements, and not of attributes. */
	content: 0,
	/** Whatever the worker has to hear of before the clock moves on: a request began, or its answer is now wanted. */
	requests: 0,
};

export const shadowRoots: ShadowRoot[] = [];
const listeners: ((mutation: MutationRecord) => void)[] = [];

export function onMutation(listener: (mutation: MutationRecord) => void): void {
	listeners.push(listener);
}

export function watchChanges(): void {
	const observer = new MutationObserver((mutations) => {
		for (const mutation of mutations) {
			changes.all++;
			if (mutation.type !== 'attributes') changes.content++;
			for (const node of mutation.addedNodes) if (isLoader(node)) changes.requests++;
			for (const listener of listeners) listener(mutation);
		}
	});
	const options = { childList: true, characterData: true, attributes: true, subtree: true };
	observer.observe(document, options);
	wrapMethod(Element.prototype, 'attachShadow', (call, args) => {
		const root = call(args) as ShadowRoot;
		observer.observe(root, options);
		shadowRoots.push(root);
		return root;
	});
}

function isLoader(node: Node): boolean {
	return node instanceof HTMLScriptElement || node instanceof HTMLLinkElement;
}
