/** What the page has to show, once it is at rest. */
import { activity } from './activity.ts';
import type { PageState } from './api.ts';
import { attributeOf, findAll, nameOf, shownChildren } from './dom.ts';
import { brokenScripts, pageErrors } from './errors.ts';

const MOUNT_POINTS = '#root, #app, #__next, #__nuxt, app-root, main';
const PLACEHOLDER = /^[^\p{L}\p{N}]*(?:(?:loading|please wait)[^.…]{0,30})?[^\p{L}\p{N}]*$/iu;
const TEXTLESS: ReadonlySet<string> = new Set(['script', 'style', 'noscript', 'template']);
/** No placeholder is this long, so no more need be read. */
const ENOUGH_TEXT = 200;

export function readState(): PageState {
	const isMounted = findAll(document, MOUNT_POINTS).length > 0;
	const places = findAll(document, isMounted ? `${MOUNT_POINTS}, article` : 'body');
	return {
		isBlank: places.every((place) => PLACEHOLDER.test(startOfText(place))),
		hasStream: activity.hasStream,
		errors: [...pageErrors],
		brokenScripts: [...brokenScripts],
	};
}

function startOfText(node: Node): string {
	if (node instanceof Text) return node.data.trim().slice(0, ENOUGH_TEXT);
	if (!(node instanceof Element) || TEXTLESS.has(nameOf(node))) return '';
	if (nameOf(node) === 'img') return attributeOf(node, 'alt')?.trim() ?? '';
	let text = '';
	for (const child of shownChildren(node)) {
		text = `${text} ${startOfText(child)}`.trim();
		if (text.length >= ENOUGH_TEXT) break;
	}
	return text;
}
