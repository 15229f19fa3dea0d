/** Writes the page as HTML that shows the same with no script. */
import { commitAnimations } from './animations.ts';
import type { DocumentStyle, ShadowStyle, Sheet, Snapshot, SnapshotOptions } from './api.ts';
import { attributesOf, withLookOf } from './attributes.ts';
import { isConsentDialog } from './consent.ts';
import {
	attributeOf,
	childrenOf,
	findAll,
	matches,
	nameOf,
	namespaceOf,
	rootOf,
	shadowRootOf,
	shownChildren,
} from './dom.ts';
import { HOST_ATTRIBUTE, SHADOW_ATTRIBUTE } from './marks.ts';
import { commentMarkup, rawTextMarkup, startTag, textMarkup } from './markup.ts';
import { enter, fitOf, TABLE_PARTS, takesText, TOP, type Language, type Place } from './nesting.ts';
import { readSheet } from './styles.ts';

const VOID_ELEMENTS = new Set(
	'area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr'.split(' '),
);
const RAW_TEXT_ELEMENTS = new Set('script style xmp iframe noembed noframes'.split(' '));
/** The parser drops a line feed that comes first in these. */
const EATS_LINE_FEED = new Set(['listing', 'pre', 'textarea']);
const LANGUAGES: Record<string, Language> = {
	'http://www.w3.org/2000/svg': 'svg',
	'http://www.w3.org/1998/Math/MathML': 'math',
};
const EXECUTABLE_TYPE =
	/^\s*(?:|module|importmap|speculationrules|(?:text|application)\/(?:x-)?(?:java|ecma)script.*)\s*$/i;
/** What only a script or a linked sheet needs. The policy would refuse the styles that we write into the page. */
const FOR_SCRIPTS = `link[rel~="modulepreload" i], link[as="script" i], link[rel~="prefetch" i],
	link[rel~="preload" i]:is([as="style" i], [as="fetch" i]),
	meta[http-equiv="content-security-policy" i]`;
const METADATA = 'title, link:not([rel~="stylesheet" i]), meta:not([http-equiv="content-security-policy" i])';
const STRUCTURED_DATA = 'script[type="application/ld+json" i]';
const STAYS_IN_TABLE = 'script, style, template, input[type="hidden" i]';

export function snapshot(options: SnapshotOptions): Snapshot {
	commitAnimations();
	const metaTags = (name: string): string[] =>
		findAll(document, `meta[name="${name}" i]`).map((meta) => attributeOf(meta, 'content') ?? '');
	return {
		...new PageWriter(options).write(),
		baseUrl: document.baseURI,
		url: location.href,
		robots: metaTags('robots'),
		statusCode: metaTags('prerender-status-code').at(-1),
		headers: metaTags('prerender-header'),
	};
}

class PageWriter {
	readonly #options: SnapshotOptions;
	readonly #styles: DocumentStyle[] = [];
	readonly #names = new Set<string>();
	readonly #sheets = new Map<CSSStyleSheet, Sheet>();
	/** Shadow roots with equal styles share an entry. */
	readonly #shadowStyles = new Map<string, ShadowStyle>();
	readonly #roots = new Map<Node, { id: number; depth: number }>();

	constructor(options: SnapshotOptions) {
		this.#options = options;
	}

	write(): Pick<Snapshot, 'html' | 'styles' | 'shadowStyles' | 'names'> {
		const nodes = childrenOf(document).map((node) => {
			if (node instanceof DocumentType) return new XMLSerializer().serializeToString(node);
			return node instanceof Element ? this.#root(node) : this.#node(node, TOP);
		});
		const shadowStyles = [...this.#shadowStyles.values()];
		return { html: nodes.join(''), styles: this.#styles, shadowStyles, names: [...this.#names] };
	}

	/** Whatever a script put beside the body is shown, and so is written inside it. */
	#root(root: Element): string {
		const children = childrenOf(root).filter((child) => child instanceof Element);
		const head = children.find((child) => nameOf(child) === 'head');
		const body = children.find((child) => ['body', 'frameset'].includes(nameOf(child)));
		const shown = children.flatMap((child) => (child === body ? shownChildren(child) : child === head ? [] : [child]));
		const name = body ? nameOf(body) : 'body';
		const tagOf = (tag: string, element?: Element): string =>
			startTag(tag, element ? this.#attributes(element) : new Map());
		const top = `${tagOf('html', root)}${tagOf('head', head)}${this.#head(head ? childrenOf(head) : [])}</head>`;
		const start = tagOf(name, body);
		const content = this.#nodes(shown, enter(name, 'html', TOP));
		// Adopted sheets come last in the cascade.
		const adopted = document.adoptedStyleSheets.map((sheet) => this.#style(sheet, new Map())).join('');
		return `${top}${start}${content}${adopted}</${name}></html>`;
	}

	/** Metadata comes first, since a link's preview reads only the start of a page. */
	#head(children: Node[]): string {
		const groups: Node[][] = [[], [], []];
		const place = enter('head', 'html', TOP);
		const unwrap = (node: Node): Node[] =>
			node instanceof Element && !this.#isLeftOut(node) && fitOf(nameOf(node), languageOf(node), place) !== 'fits'
				? childrenOf(node).flatMap(unwrap)
				: [node];
		for (const child of children.flatMap(unwrap)) {
			const group = child instanceof Element ? [METADATA, STRUCTURED_DATA].findIndex((one) => matches(child, one)) : -1;
			groups.at(group)!.push(child);
		}
		const [metadata, data, rest] = groups.map((group) => this.#nodes(group, place));
		return `${metadata}${data}\0shadow\0${rest}`;
	}

	#nodes(nodes: readonly Node[], place: Place): string {
		return nodes.map((node) => this.#node(node, place)).join('');
	}

	#node(node: Node, place: Place): string {
		if (node instanceof Text) return takesText(place) ? textMarkup(node.data) : '';
		// Frameworks mark their places with comments, some of them random.
		if (node instanceof Comment) return this.#options.removeScripts ? '' : commentMarkup(node.data);
		if (!(node instanceof Element) || this.#isLeftOut(node)) return '';
		const language = languageOf(node);
		const name = language === 'html' ? nameOf(node).toLowerCase() : nameOf(node);
		// A shadow root's styles are written once, for all its like.
		const isStyle = node instanceof HTMLStyleElement || node instanceof HTMLLinkElement;
		if (isStyle && node.sheet && rootOf(node) !== document) return '';
		// The parser leaves an empty form where a table's rows were inside one.
		if (name === 'form' && TABLE_PARTS.has(place.parent)) return '';

		const fit = fitOf(name, language, place);
		if (fit === 'omitted') return '';
		if (fit === 'unwrapped') return RAW_TEXT_ELEMENTS.has(name) ? '' : this.#nodes(shownChildren(node), place);
		if (fit === 'wrapped') return `<object>${this.#node(node, enter('object', 'html', place))}</object>`;
		if (isStyle && node.sheet) return this.#style(node.sheet, this.#attributes(node), node);
		const losesChildren = name === 'table' ? !this.#isPlainTable(node) : name === 'hr' && childrenOf(node).length > 0;
		if (fit !== 'renamed' && !losesChildren) return this.#element(node, name, language, place);
		// Only an option can stand in a `<select>`.
		return place.open.includes('select') ? '' : this.#element(node, 'span', 'html', place);
	}

	#element(element: Element, name: string, language: Language, place: Place): string {
		const attributes = this.#attributes(element);
		const inner = enter(name, language, place);
		if (element instanceof HTMLTemplateElement) inner.parent = this.#tablePartFor(element) ?? name;
		if (language === 'html' && VOID_ELEMENTS.has(name)) return startTag(name, attributes);
		const text = language === 'html' ? textMarkupOf(element, name) : undefined;
		const markup = text ?? this.#nodes(shownChildren(element), inner);
		const tag = name === 'p' && inner.paragraph?.hasBlock ? 'div' : name;
		if (tag !== nameOf(element)) withLookOf(element, attributes);
		const lineFeed = language === 'html' && EATS_LINE_FEED.has(name) && markup.startsWith('\n') ? '\n' : '';
		return `${startTag(tag, attributes)}${lineFeed}${markup}</${tag}>`;
	}

	#isLeftOut(element: Element): boolean {
		const { remove, removeScripts } = this.#options;
		const name = nameOf(element);
		// The visitor saw nothing of a `<noscript>`.
		if (name === 'noscript' || remove.some((selector) => matches(element, selector))) return true;
		if (isConsentDialog(attributeOf(element, 'id'), attributeOf(element, 'class'))) return true;
		if (!removeScripts) return false;
		if (name === 'script') return EXECUTABLE_TYPE.test(attributeOf(element, 'type') ?? '');
		return (name === 'link' || name === 'meta') && matches(element, FOR_SCRIPTS);
	}

	/** The parser would move anything else out in front of the table. */
	#isPlainTable(part: Element, name = nameOf(part)): boolean {
		const allowed = TABLE_PARTS.get(name);
		const stays = (child: Node): boolean => {
			if (child instanceof Text) return /^[ \t\n\f]*$/.test(child.data);
			if (!(child instanceof Element) || this.#isLeftOut(child)) return true;
			if (allowed!.has(nameOf(child))) return this.#isPlainTable(child);
			if (nameOf(child) === 'form') return childrenOf(child).length === 0;
			return name !== 'colgroup' && matches(child, STAYS_IN_TABLE);
		};
		return !allowed || shownChildren(part).every(stays);
	}

	/** The parser reads a template that starts with a row, say, as it would a `<tbody>`. */
	#tablePartFor(template: HTMLTemplateElement): string | undefined {
		const first = template.content.firstElementChild;
		const [part] = [...TABLE_PARTS].findLast(([, children]) => first && children.has(nameOf(first))) ?? [];
		return part && this.#isPlainTable(template, part) ? part : undefined;
	}

	#attributes(element: Element): Map<string, string> {
		const attributes = attributesOf(element);
		for (const name of attributes.get('class')?.split(/[ \t\n\f\r]+/) ?? []) this.#names.add(`.${name}`);
		if (attributes.has('id')) this.#names.add(`#${attributes.get('id')}`);
		const owner = this.#roots.size > 0 ? this.#roots.get(rootOf(element)) : undefined;
		if (owner) attributes.set(SHADOW_ATTRIBUTE, String(owner.id));
		const root = shadowRootOf(element);
		if (root) attributes.set(HOST_ATTRIBUTE, String(this.#addRoot(root)));
		return attributes;
	}

	/** Returns the number of its styles. */
	#addRoot(root: ShadowRoot): number {
		// The rules of a slot's root win over those of the element in that slot.
		const depth = 1 + (this.#roots.get(rootOf(root.host.assignedSlot ?? root.host))?.depth ?? 0);
		const inUse = [...root.styleSheets, ...root.adoptedStyleSheets].filter(({ disabled }) => !disabled);
		const sheets = inUse.map((sheet) => this.#read(sheet));
		const key = sheets.map(({ url, media, css }) => `${media} ${url} ${css}`).join('\0');
		const style = this.#shadowStyles.get(key) ?? { id: this.#shadowStyles.size + 1, depth, sheets };
		style.depth = Math.max(style.depth, depth);
		this.#shadowStyles.set(key, style);
		this.#roots.set(root, { id: style.id, depth });
		return style.id;
	}

	#read(sheet: CSSStyleSheet): Sheet {
		if (!this.#sheets.has(sheet)) this.#sheets.set(sheet, readSheet(sheet));
		return this.#sheets.get(sheet)!;
	}

	/** Marks the place for the worker, which writes the rules. */
	#style(sheet: CSSStyleSheet, attributes: Map<string, string>, element?: Element): string {
		if (sheet.disabled) return '';
		const link = element instanceof HTMLLinkElement ? startTag('link', attributes) : undefined;
		if (link && matches(element!, '[rel~="alternate" i]')) return link;
		const kept = new Map(link ? [] : attributes);
		if (sheet.media.mediaText) kept.set('media', sheet.media.mediaText);
		return `\0${this.#styles.push({ ...this.#read(sheet), startTag: startTag('style', kept), link }) - 1}\0`;
	}
}

function languageOf(element: Element): Language {
	return LANGUAGES[namespaceOf(element) ?? ''] ?? 'html';
}

/** Undefined unless the parser reads the element's content as text alone. */
function textMarkupOf(element: Element, name: string): string | undefined {
	if (element instanceof HTMLTextAreaElement) return textMarkup(element.value);
	if (element instanceof HTMLOptionElement && element.firstElementChild) return textMarkup(element.text);
	if (name !== 'title' && !RAW_TEXT_ELEMENTS.has(name)) return undefined;
	const text = childrenOf(element)
		.map((child) => (child instanceof Text ? child.data : ''))
		.join('');
	return name === 'title' ? textMarkup(text) : rawTextMarkup(name, text);
}
