import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { PageApi } from '../page/api.ts';
import type { Session } from './devtools.ts';

/** The bundle of ../page, which declares `page`. */
const bundle = readFileSync(createRequire(import.meta.url).resolve('#page-script'), 'utf8');

/** A page's own script may declare or replace any of these names, so the bundle keeps the built-in ones. */
const BUILT_INS = `AbortController, Comment, DocumentType, DOMException, Element, Event, HTMLIFrameElement, HTMLImageElement, HTMLInputElement,
	HTMLLinkElement, HTMLMetaElement, HTMLOptionElement, HTMLScriptElement, HTMLSlotElement, HTMLStyleElement,
	HTMLTemplateElement, HTMLTextAreaElement, Map, Node, Promise, Reflect, Request, Set, Text, URL, WeakMap, XMLHttpRequest,
	XMLSerializer, queueMicrotask, reportError, scrollTo`;

export function pageScript(loadsImages: boolean): string {
	return `(() => {\nconst { ${BUILT_INS} } = window;\n${bundle}\npage.start(${loadsImages});\n})();`;
}

/** Calls the page script in a tab's top frame. */
export async function callPage<Name extends keyof PageApi>(
	session: Session,
	name: Name,
	...args: Parameters<PageApi[Name]>
): Promise<Awaited<ReturnType<PageApi[Name]>>> {
	const { result, exceptionDetails } = await session.send('Runtime.evaluate', {
		expression: `window[Symbol.for('harper-render-sweep')].${name}(${JSON.stringify(args[0]) ?? ''})`,
		awaitPromise: true,
		returnByValue: true,
	});
	if (exceptionDetails)
		throw new Error(exceptionDetails.exception?.description?.split('\n')[0] ?? exceptionDetails.text);
	return result.value as Awaited<ReturnType<PageApi[Name]>>;
}
