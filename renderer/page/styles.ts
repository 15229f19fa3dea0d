/** Reads style sheets, also those that live only in the browser's memory. */
import type { Sheet } from './api.ts';
import { wrapMethod } from './wrap.ts';

/** Sheets that a script has changed, so that their source no longer says what they hold. */
const editedSheets = new WeakSet<CSSStyleSheet>();
/** The text that a script gave, in case the browser cannot write it back. */
const sources = new WeakMap<CSSStyleSheet | CSSRule, string>();

export function watchStyleSheets(): void {
	for (const name of ['insertRule', 'deleteRule', 'addRule', 'removeRule'] as const) {
		wrapMethod(CSSStyleSheet.prototype, name, (call, args, sheet) => {
			editedSheets.add(sheet);
			const index = call(args) as number;
			const text = String(args[0]);
			if (name === 'insertRule' && /var\(.*\}\s*$/s.test(text)) sources.set(sheet.cssRules[index], text);
			return index;
		});
	}
	for (const name of ['replace', 'replaceSync'] as const) {
		wrapMethod(CSSStyleSheet.prototype, name, (call, args, sheet) => {
			sources.set(sheet, String(args[0]));
			return call(args);
		});
	}
}

/** Once part of a shorthand with `var()` is overridden, the browser writes its other parts with no value. */
export function hasLostShorthand(css: string): boolean {
	return /(?:^| )[a-z][\w-]*: ;/.test(css);
}

/** A linked sheet is only named, since the page may not read it and the worker has its bytes. */
export function readSheet(sheet: CSSStyleSheet): Sheet {
	const { ownerNode, href, media } = sheet;
	const where = { url: href?.startsWith('http') ? href : undefined, media: media.mediaText };
	if (ownerNode && !editedSheets.has(sheet) && (!href || where.url)) {
		return href ? where : { ...where, css: ownerNode.textContent ?? '' };
	}
	try {
		const css = [...sheet.cssRules].map(textOfRule).join('\n');
		// The source comes first, where it supplies only the values that are lost.
		const source = hasLostShorthand(css) ? (sources.get(sheet) ?? ownerNode?.textContent) : undefined;
		return { ...where, css: source ? `${source}\n${css}` : css };
	} catch {
		// The script's edit of another origin's sheet failed in the same way.
		return where;
	}
}

function textOfRule(rule: CSSRule): string {
	const { cssText } = rule;
	return hasLostShorthand(cssText) ? (sources.get(rule) ?? cssText) : cssText;
}
