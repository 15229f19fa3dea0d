/** The one spelling that all spellings of a page's URL share. */
import { hashText } from './hash.ts';
import { isTracking } from './tracking-parameters.ts';

/** No fragment reaches a server, so a crawler asks for `#!/a` as `?_escaped_fragment_=/a`. */
const ESCAPED_FRAGMENT = '_escaped_fragment_';
/** `#!a`, `#/a` and `#a/1` choose what a router shows, whereas `#top` is a place in a page. */
const HASH_ROUTE = /^#(!.|[^:]*\/)/;
const UNRESERVED = /[\w.~-]/;
/** Most URLs have a lower-case host name, no dot segment and nothing to escape or sort, and so need no parsing. */
const PLAINLY_NORMAL = /^https?:\/\/(?:(?!xn--)[a-z\d-]+\.)*(?!xn--)[a-z][a-z\d-]*(?:\/(?!\.)[\w.~-]*)+$/;

/**
 * The WHATWG serialisation with uniform percent escapes, no fragment, and the parameters that matter sorted by name.
 * Those are `keepQuery`, or else all but the tracking ones. Undefined if the text is no URL.
 */
export function normalUrl(url: string, keepQuery?: readonly string[], isDropped = isTracking): string | undefined {
	if (PLAINLY_NORMAL.test(url)) return url;
	if (!URL.canParse(url)) return undefined;
	const [withoutFragment] = new URL(url).href.split('#', 1);
	const [path, ...queryParts] = normalEscapes(withoutFragment).split('?');
	const query = normalQuery(queryParts.join('?'), (name) => keepQuery?.includes(name) ?? !isDropped(name));
	return query === '' ? path : `${path}?${query}`;
}

/** The hash route that a URL has or asks for, with its `#` and uniform escapes. Empty if there is none. */
export function hashRouteOf(url: string): string {
	const parsed = /[?#]/.test(url) ? URL.parse(url) : null;
	if (!parsed) return '';
	// A plus in a route is no space.
	const escaped = new URLSearchParams(parsed.search.replaceAll('+', '%2B')).get(ESCAPED_FRAGMENT);
	if (escaped) parsed.hash = `!${escaped}`;
	const fragment = normalEscapes(parsed.hash);
	return HASH_ROUTE.test(fragment) ? fragment : '';
}

export function hashOfNormalUrl(normal: string): number {
	return hashText(normal) >>> 0;
}

/** By RFC 3986, an escaped letter, digit or one of `-._~` is that character, and the case of an escape means nothing. */
export function normalEscapes(text: string): string {
	return text.replace(/%[\da-f]{2}/gi, (escape) => {
		const character = String.fromCharCode(Number.parseInt(escape.slice(1), 16));
		return UNRESERVED.test(character) ? character : escape.toUpperCase();
	});
}

/** Each parameter keeps its own text, because an origin may tell `+` from `%20`, or `a` from `a=`. */
function normalQuery(query: string, matters: (name: string) => boolean): string {
	if (query === '') return query;
	return query
		.split('&')
		.filter((text) => text !== '')
		.map((text) => ({ text, name: nameOf(text) }))
		.filter(({ name }) => name !== ESCAPED_FRAGMENT && matters(name))
		.toSorted((one, other) => (one.name < other.name ? -1 : Number(one.name > other.name)))
		.map(({ text }) => text)
		.join('&');
}

function nameOf(parameter: string): string {
	const [name] = new URLSearchParams(`?${parameter}`).keys();
	return name;
}
