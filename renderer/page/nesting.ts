/** A script can nest elements in ways that HTML's parser would take apart. These rules say how to write each so that it stays put. */

export type Language = 'html' | 'svg' | 'math';

/** What the parser knows when it comes to an element's children. */
export interface Place {
	/** As it is written. */
	parent: string;
	language: Language;
	/** The open `<p>`. A block inside it would end it, so it is then written as a `<div>`. */
	paragraph?: { hasBlock: boolean };
	/** The nearest ancestor at which the search for an open list item stops. */
	block?: string;
	/** Those of `a`, `button`, `nobr`, `form`, `select` and `head` that are open. */
	open: readonly string[];
}

/** `renamed` is written as a `<span>`, `wrapped` inside an `<object>`, and `unwrapped` as its children alone. */
export type Fit = 'fits' | 'renamed' | 'wrapped' | 'unwrapped' | 'omitted';

const setOf = (names: string): ReadonlySet<string> => new Set(names.split(/\s+/));

const HEADINGS = setOf('h1 h2 h3 h4 h5 h6');
const BLOCKS = setOf(`address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure
	footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre search section summary table ul xmp`);
const SEE_THROUGH_BLOCKS = setOf('address dialog div p search');
const BOUNDARIES = setOf('applet caption marquee object td th template');
const NOT_NESTED = setOf('a button form head nobr select');
const NEVER_IN_BODY = setOf('body frame frameset head html image math plaintext svg');
const IN_HEAD = setOf('base link meta script style template title');
const ENDED_BY_RUBY = setOf('dd dt li optgroup option p rb rp rt rtc');
const RUBY_PARTS = setOf('rb rp rt rtc');
const ENDS_FOREIGN =
	setOf(`b big blockquote body br center code dd div dl dt em embed font h1 h2 h3 h4 h5 h6 head hr i img
	li listing menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`);
const HOLDS_HTML = { svg: setOf('foreignObject desc title'), math: setOf('mi mn mo ms mtext') };

const ROWS = setOf('tr td th');
/** What each part of a table may hold. The parser adds a missing `<tbody>`, `<tr>` or `<colgroup>`, which shows the same. */
export const TABLE_PARTS: ReadonlyMap<string, ReadonlySet<string>> = new Map([
	['table', setOf('caption col colgroup tbody td tfoot th thead tr')],
	['colgroup', setOf('col')],
	['tbody', ROWS],
	['tfoot', ROWS],
	['thead', ROWS],
	['tr', setOf('td th')],
]);

export const TOP: Place = { parent: '', language: 'html', open: [] };

export function fitOf(name: string, language: Language, place: Place): Fit {
	const { parent, open } = place;
	if (open.includes('head')) return language === 'html' && IN_HEAD.has(name) ? 'fits' : 'unwrapped';
	if (open.includes('select')) return fitsInSelect(name, parent) ? 'fits' : 'unwrapped';
	// The browser draws nothing but SVG in SVG, and no SVG elsewhere.
	if (place.language !== 'html') return language === place.language && !ENDS_FOREIGN.has(name) ? 'fits' : 'omitted';
	if (language !== 'html' && name !== language) return language === 'svg' ? 'omitted' : 'renamed';
	if (language !== 'html') return 'fits';
	if (name === 'a') return open.includes('a') ? 'wrapped' : 'fits';
	return fitsInBody(name, place) ? 'fits' : 'renamed';
}

/** Whether the parser would leave text here. */
export function takesText({ open, parent }: Place): boolean {
	return !open.includes('head') && parent !== 'frameset';
}

/** The place inside an element that is written with this name. It tells an open paragraph of a block. */
export function enter(name: string, language: Language, place: Place): Place {
	if (language !== 'html') {
		if (!HOLDS_HTML[language].has(name)) return { ...place, parent: '', language };
		return { ...place, parent: '', language: 'html', paragraph: undefined };
	}
	if (BOUNDARIES.has(name)) {
		const isInForm = name !== 'template' && place.open.includes('form');
		return { parent: name, language, open: isInForm ? ['form'] : [] };
	}
	const inner = { ...place, parent: name };
	if (NOT_NESTED.has(name)) inner.open = [...place.open, name];
	if (BLOCKS.has(name)) {
		if (place.paragraph) place.paragraph.hasBlock = true;
		if (!SEE_THROUGH_BLOCKS.has(name)) inner.block = name;
	}
	if (BLOCKS.has(name) || name === 'button') inner.paragraph = name === 'p' ? { hasBlock: false } : undefined;
	return inner;
}

function fitsInSelect(name: string, parent: string): boolean {
	return name === 'option' || (parent === 'select' && (name === 'optgroup' || name === 'hr'));
}

function fitsInBody(name: string, { parent, block, open }: Place): boolean {
	if (NEVER_IN_BODY.has(name)) return parent === 'frameset' && name.startsWith('frame');
	if (TABLE_PARTS.get('table')!.has(name)) return TABLE_PARTS.get(parent)?.has(name) === true;
	if (NOT_NESTED.has(name)) return !open.includes(name);
	if (HEADINGS.has(name)) return !HEADINGS.has(parent);
	if (RUBY_PARTS.has(name)) return !ENDED_BY_RUBY.has(parent);
	if (name === 'optgroup') return parent !== name;
	if (name === 'li') return block !== 'li';
	if (name === 'dd' || name === 'dt') return block !== 'dd' && block !== 'dt';
	return /^[a-z]/.test(name);
}
