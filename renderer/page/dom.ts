/** The browser's own view of the DOM, taken before the page runs. A polyfill or a form's field can replace what a node shows. */

function getterOf<Owner extends object, Name extends keyof Owner>(
	prototype: Owner,
	name: Name,
): (node: Owner) => Owner[Name] {
	return Function.prototype.call.bind(Object.getOwnPropertyDescriptor(prototype, name)!.get!);
}

function methodOf<Owner, Args extends unknown[], Result>(
	method: (this: Owner, ...args: Args) => Result,
): (node: Owner, ...args: Args) => Result {
	return Function.prototype.call.bind(method);
}

export const nameOf = getterOf(Element.prototype, 'localName');
export const namespaceOf = getterOf(Element.prototype, 'namespaceURI');
export const shadowRootOf = getterOf(Element.prototype, 'shadowRoot');
export const attributeOf = methodOf<Element, [string], string | null>(Element.prototype.getAttribute);
export const attributeNamesOf = methodOf<Element, [], string[]>(Element.prototype.getAttributeNames);
export const matches = methodOf<Element, [string], boolean>(Element.prototype.matches);
export const findWithin = methodOf<Element, [string], NodeListOf<Element>>(Element.prototype.querySelectorAll);
export const computedStyleOf = window.getComputedStyle.bind(window);

const firstChildOf = getterOf(Node.prototype, 'firstChild');
const nextSiblingOf = getterOf(Node.prototype, 'nextSibling');
const findInDocument = methodOf<Document, [string], NodeListOf<Element>>(Document.prototype.querySelectorAll);
const findInShadow = methodOf<ShadowRoot, [string], NodeListOf<Element>>(DocumentFragment.prototype.querySelectorAll);

export function childrenOf(parent: Node): Node[] {
	const children: Node[] = [];
	for (let child = firstChildOf(parent); child; child = nextSiblingOf(child)) children.push(child);
	return children;
}

export function findAll(tree: Document | ShadowRoot, selector: string): Element[] {
	return [...(tree === document ? findInDocument(document, selector) : findInShadow(tree as ShadowRoot, selector))];
}

/** A document or shadow root, and every open shadow root below it. */
export function treesOf(tree: Document | ShadowRoot): (Document | ShadowRoot)[] {
	const roots = findAll(tree, '*').flatMap((element) => shadowRootOf(element) ?? []);
	return [tree, ...roots.flatMap(treesOf)];
}

/** The children that a visitor sees: a shadow root's instead of its host's, and those assigned to a slot. */
export function shownChildren(element: Element): Node[] {
	const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
	if (assigned.length > 0) return assigned;
	return childrenOf(element instanceof HTMLTemplateElement ? element.content : (shadowRootOf(element) ?? element));
}

export const rootOf = methodOf<Node, [], Node>(Node.prototype.getRootNode);
