/** Writes a snapshot's styles into it, so that it needs no file that a deploy can take away. */
import type { DocumentStyle, Sheet, Snapshot } from '../page/api.ts';
import { rawTextMarkup } from '../page/markup.ts';
import type { FetchedSheets } from './fetched-sheets.ts';
import { parseSheet, type Rule } from './parse-sheet.ts';
import { forTree, type Tree } from './selectors.ts';

/** Crawlers read only the first megabytes of a page. A sheet that would pass this stays a link. */
export const MAX_LINKED_CHARACTERS = 1_000_000;
/** Imports that each import others could otherwise multiply without end. */
const MAX_IMPORTS = 500;
const NEEDS_REWRITING = /:defined|@import/i;

type Styled = Pick<Snapshot, 'html' | 'styles' | 'shadowStyles' | 'names' | 'baseUrl'>;

export function withStyles(
	snapshot: Styled,
	fetched: FetchedSheets,
	{ replacesLinks }: { replacesLinks: boolean },
): string {
	const { html, styles, shadowStyles } = snapshot;
	const writer = new RuleWriter(fetched, snapshot);
	const tree = shadowStyles.length > 0 ? 'around shadows' : 'document';
	let room = MAX_LINKED_CHARACTERS;

	function documentStyle(style: DocumentStyle): string {
		const { startTag, link, css } = style;
		const isAsItIs = tree === 'document' && !link && !NEEDS_REWRITING.test(css!);
		if (isAsItIs) return toElement(startTag, css!);
		const rules = writer.write(style, tree, replacesLinks || css === undefined);
		if (css !== undefined) return toElement(startTag, rules!);
		if (rules === undefined || rules.length > room) return link!;
		room -= rules.length;
		// A script may need any rule, so a page that keeps its scripts keeps its links too.
		return (rules && toElement(startTag, rules)) + (replacesLinks ? '' : link);
	}

	/** An outer tree's rules win over an inner one's, as a later layer's do. */
	function shadowStyle(): string {
		const layers = shadowStyles
			.toSorted((one, other) => other.depth - one.depth)
			.map(({ id, sheets }) => sheets.map((sheet) => inMedia(sheet, writer.write(sheet, id, true) ?? '')).join(''))
			.filter(Boolean);
		return layers.length > 0 ? toElement('<style>', layers.map((css) => `@layer{${css}}`).join('\n')) : '';
	}

	const toStyle = (place: string): string =>
		place === 'shadow' ? shadowStyle() : documentStyle(styles[Number(place)]);
	return html
		.split('\0')
		.map((piece, index) => (index % 2 === 0 ? piece : toStyle(piece)))
		.join('');
}

class RuleWriter {
	readonly #fetched: FetchedSheets;
	readonly #names: ReadonlySet<string>;
	readonly #baseUrl: string;
	#imports = 0;

	constructor(fetched: FetchedSheets, { names, baseUrl }: Styled) {
		this.#baseUrl = baseUrl;
		this.#fetched = fetched;
		this.#names = new Set(names.map((name) => name.toLowerCase()));
	}

	/** Undefined if it is a file that we do not have. With `onlyUsed`, a rule is left out if a name that it needs is not in the page. */
	write(sheet: Sheet, tree: Tree, onlyUsed: boolean): string | undefined {
		const missing: string[] = [];
		const writeAll = (rules: readonly Rule[], chain: readonly string[]): string =>
			rules.map((rule) => writeRule(rule, chain)).join('');

		/** `chain` has the URLs of the sheets that led here. */
		const writeRule = (rule: Rule, chain: readonly string[]): string => {
			if (rule.kind === 'style') {
				const isUsed = !onlyUsed || rule.needs.some((names) => names.every((name) => this.#names.has(name)));
				return isUsed ? forTree(rule.selectors, tree) + rule.block : '';
			}
			if (rule.kind === 'group') return inGroup(rule.prelude, writeAll(rule.rules, chain));
			if (rule.kind !== 'import') return rule.kind === 'unknown' && typeof tree === 'number' ? '' : rule.text;
			const file = this.#fetched.get(URL.parse(rule.url, this.#baseUrl)?.href ?? '');
			if (!file) missing.push(rule.text);
			if (!file || chain.includes(file.url) || ++this.#imports > MAX_IMPORTS) return '';
			const css = writeAll(parseSheet(file.css, file.url), [...chain, file.url]);
			return rule.preludes.reduceRight((inner, prelude) => inGroup(prelude, inner), css);
		};

		const file = sheet.css === undefined ? this.#fetched.get(sheet.url ?? '') : { url: sheet.url, css: sheet.css };
		if (!file) return undefined;
		const css = writeAll(parseSheet(file.css, file.url), file.url ? [file.url] : []);
		// An import counts only at the start, and a shadow root's would reach the whole page.
		return (typeof tree === 'number' ? '' : missing.join('')) + css;
	}
}

/** An empty layer still takes its place in the order of layers. */
function inGroup(prelude: string, css: string): string {
	return css === '' && !/^@layer/i.test(prelude) ? '' : `${prelude}{${css}}`;
}

function inMedia({ media }: Sheet, css: string): string {
	return media === '' ? css : inGroup(`@media ${media}`, css);
}

function toElement(startTag: string, css: string): string {
	return `${startTag}${rawTextMarkup('style', css)}</style>`;
}
