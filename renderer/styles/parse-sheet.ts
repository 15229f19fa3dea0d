/** Splits a sheet into rules that keep their source's text, since neither a browser nor a parser writes all CSS back as it was. */
import {
	generate,
	parse,
	string,
	tokenize,
	tokenTypes,
	url,
	type Atrule,
	type AtrulePrelude,
	type CssNode,
	type StyleSheet,
} from 'css-tree';
import { LRUCache } from 'lru-cache';
import { namesNeededBy, toTemplate } from './selectors.ts';

export type Rule =
	| { kind: 'style'; selectors: string; needs: string[][]; block: string }
	/** `@media` and its like. */
	| { kind: 'group'; prelude: string; rules: Rule[] }
	/** `preludes` are the groups that stand for its conditions, outermost first. */
	| { kind: 'import'; url: string; preludes: string[]; text: string }
	/** A font, keyframes or the like; or a rule whose selector is not understood. */
	| { kind: 'definition' | 'unknown'; text: string };

const GROUPS: ReadonlySet<string> = new Set(['container', 'layer', 'media', 'scope', 'starting-style', 'supports']);
const MAX_KEPT_CHARACTERS = 16 * 2 ** 20;

const parsed = new LRUCache<string, Rule[]>({
	maxSize: MAX_KEPT_CHARACTERS,
	sizeCalculation: (_rules, key) => key.length,
});

/** With a `base`, its URLs are made absolute, so that they hold in another file. */
export function parseSheet(source: string, base?: string): Rule[] {
	const key = `${base}\n${source}`;
	let rules = parsed.get(key);
	if (!rules) {
		const text = source.replaceAll('\0', '\ufffd');
		const css = base === undefined ? text : withAbsoluteUrls(text, base);
		const options = { positions: true, parseValue: false, parseAtrulePrelude: false };
		const nodes = (parse(css, options) as StyleSheet).children.toArray();
		parsed.set(key, (rules = withoutLateImports(nodes.flatMap((node) => toRule(node, css) ?? []))));
	}
	return rules;
}

function toRule(node: CssNode, css: string): Rule | undefined {
	if (node.type !== 'Rule' && node.type !== 'Atrule') return undefined;
	const textOf = ({ loc }: CssNode): string => css.slice(loc!.start.offset, loc!.end.offset);
	// The end of a file closes its last rule.
	const closed = (text: string): string => (/[};]$/.test(text) ? text : text + (node.block ? '}' : ';'));
	if (node.type === 'Rule') {
		const { prelude, block } = node;
		if (prelude.type === 'Raw' || !prelude.loc) return { kind: 'unknown', text: closed(textOf(node)) };
		const selectors = toTemplate(prelude, css);
		return { kind: 'style', selectors, needs: namesNeededBy(prelude), block: closed(textOf(block)) };
	}
	const name = node.name.toLowerCase();
	if (name === 'charset') return undefined;
	if (name === 'import') return toImport(node, closed(textOf(node)));
	if (!GROUPS.has(name) || !node.block) return { kind: 'definition', text: closed(textOf(node)) };
	const rules = node.block.children.toArray().flatMap((child) => toRule(child, css) ?? []);
	const prelude = css.slice(node.loc!.start.offset, node.block.loc!.start.offset);
	return { kind: 'group', prelude, rules: rules.filter(({ kind }) => kind !== 'import') };
}

function toImport({ prelude }: Atrule, text: string): Rule | undefined {
	try {
		const options = { context: 'atrulePrelude', atrule: 'import' };
		const [target, ...conditions] = (parse(generate(prelude!), options) as AtrulePrelude).children;
		if (target.type !== 'String' && target.type !== 'Url') return undefined;
		return { kind: 'import', url: target.value, preludes: conditions.map(toPrelude).toReversed(), text };
	} catch {
		// A browser ignores it too.
		return undefined;
	}
}

function toPrelude(condition: CssNode): string {
	if (condition.type === 'MediaQueryList') return `@media ${generate(condition)}`;
	if (condition.type !== 'Function') return '@layer';
	const argument = condition.children.toArray().map((child) => generate(child));
	return condition.name.toLowerCase() === 'layer' ? `@layer ${argument.join('')}` : `@supports (${argument.join(' ')})`;
}

/** A browser ignores an import that follows another kind of rule. */
function withoutLateImports(rules: Rule[]): Rule[] {
	const first = rules.findIndex((rule) => rule.kind !== 'import' && !('text' in rule && /^@layer/i.test(rule.text)));
	return rules.filter(({ kind }, index) => kind !== 'import' || first === -1 || index < first);
}

function withAbsoluteUrls(css: string, base: string): string {
	const resolve = (given: string): string =>
		string.encode(/^(?:$|#|data:)/i.test(given) ? given : (URL.parse(given, base)?.href ?? given));
	/** The functions and brackets that are open, and `@import` up to its URL. */
	const open: string[] = [];
	let [rewritten, at] = ['', 0];
	tokenize(css, (type, start, end) => {
		let replacement: string | undefined;
		if (type === tokenTypes.Url) replacement = `url(${resolve(url.decode(css.slice(start, end)))})`;
		else if (type === tokenTypes.String && /^(?:url\(|@import|(?:-webkit-)?image-set\()$/i.test(open.at(-1) ?? '')) {
			replacement = resolve(string.decode(css.slice(start, end)));
		}
		const isBlank = type === tokenTypes.WhiteSpace || type === tokenTypes.Comment;
		if (type === tokenTypes.RightParenthesis || (!isBlank && open.at(-1)?.startsWith('@'))) open.pop();
		if (type === tokenTypes.Function || type === tokenTypes.LeftParenthesis || type === tokenTypes.AtKeyword) {
			open.push(css.slice(start, end));
		}
		if (replacement === undefined) return;
		rewritten += css.slice(at, start) + replacement;
		at = end;
	});
	return rewritten + css.slice(at);
}
