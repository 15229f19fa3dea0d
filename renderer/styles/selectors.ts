/** A stored page has no shadow roots and defines no elements, so its selectors go by attributes in their place. */
import { ident, walk, type CssNode, type SelectorList } from 'css-tree';
import { HOST_ATTRIBUTE, SHADOW_ATTRIBUTE, UNDEFINED_ATTRIBUTE } from '../page/marks.ts';

/** The number of a shadow root's styles, or the document: with shadow roots in it, or with none. */
export type Tree = number | 'around shadows' | 'document';

type Edit = [start: number, end: number, text: string];

/** What `forTree` fills in. A sheet's own NULs are replaced before it is parsed. */
const IN_TREE = '\0t';
const HOST = '\0h';
const OLD_PSEUDO_ELEMENT = /^(?:before|after|first-line|first-letter)$/i;

/** For each selector, the classes and ids without which it matches nothing. They are in lower case, as in quirks mode. */
export function namesNeededBy(list: SelectorList): string[][] {
	return list.children.toArray().map((selector) =>
		partsOf(selector).flatMap((part) => {
			if (part.type !== 'ClassSelector' && part.type !== 'IdSelector') return [];
			return (part.type === 'IdSelector' ? '#' : '.') + ident.decode(part.name).toLowerCase();
		}),
	);
}

/** The list as it stands in `css`, with blanks for `forTree`. */
export function toTemplate(list: SelectorList, css: string): string {
	const edits: Edit[] = [];
	for (const selector of list.children) {
		const compounds: CssNode[][] = [[]];
		for (const part of partsOf(selector)) {
			if (part.type === 'Combinator') compounds.push([]);
			else compounds.at(-1)!.push(part);
		}
		for (const compound of compounds) edits.push(...editsOf(compound, css));
	}
	let [template, at] = ['', list.loc!.start.offset];
	for (const [start, end, text] of edits.toSorted((one, other) => one[0] - other[0] || one[1] - other[1])) {
		if (start < at) continue;
		template += css.slice(at, start) + text;
		at = end;
	}
	return template + css.slice(at, list.loc!.end.offset);
}

export function forTree(template: string, tree: Tree): string {
	let inTree = `:where([${SHADOW_ATTRIBUTE}="${tree}"])`;
	if (typeof tree === 'string') inTree = tree === 'document' ? '' : `:where(:not([${SHADOW_ATTRIBUTE}]))`;
	const host = typeof tree === 'string' ? ':host' : `[${HOST_ATTRIBUTE}="${tree}"]`;
	return template.replaceAll(IN_TREE, inTree).replaceAll(HOST, host);
}

function partsOf(selector: CssNode): CssNode[] {
	return selector.type === 'Selector' ? selector.children.toArray() : [];
}

function editsOf(compound: CssNode[], css: string): Edit[] {
	const edits: Edit[] = [];
	for (const part of compound) {
		walk(part, (node) => {
			const edit = editOfPseudo(node, css);
			if (edit) edits.push(edit);
		});
	}
	const isHost = edits.some(([, , text]) => text.startsWith(HOST));
	const isScope = compound.some(({ type }) => type === 'NestingSelector');
	if (compound.length === 0 || isHost || isScope) return edits;
	const at = compound.find(isPseudoElement)?.loc!.start.offset ?? compound.at(-1)!.loc!.end.offset;
	return [[at, at, IN_TREE], ...edits];
}

function isPseudoElement(node: CssNode): boolean {
	if (node.type === 'PseudoClassSelector') return OLD_PSEUDO_ELEMENT.test(node.name);
	return node.type === 'PseudoElementSelector';
}

function editOfPseudo(node: CssNode, css: string): Edit | undefined {
	if (node.type !== 'PseudoClassSelector' && node.type !== 'PseudoElementSelector') return undefined;
	const [start, end] = [node.loc!.start.offset, node.loc!.end.offset];
	const [, name, argument = ''] = /^([^(]*)(?:\((.*)\))?$/s.exec(css.slice(start, end)) ?? [];
	const nameEnd = start + (name?.length ?? 0);
	switch (name?.toLowerCase()) {
		case ':defined':
			return [start, end, `:not([${UNDEFINED_ATTRIBUTE}])`];
		case ':host':
			return [start, nameEnd, nameEnd < end ? `${HOST}:is` : HOST];
		case ':host-context':
			return [start, end, `${HOST}:is(${argument}, :is(${argument}) *)`];
		case '::slotted':
			return [start, nameEnd, ':where(slot) > :is'];
		case '::part':
			return [start, end, `:where(*) ${argument.replace(/\s*(\S+)\s*/g, '[part~="$1"]')}`];
		default:
			return undefined;
	}
}
