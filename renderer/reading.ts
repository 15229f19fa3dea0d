/** Reads a finished page as a crawler would, in one pass. */
import { Parser } from 'htmlparser2';
import { digestOf } from '../protocol/content-digest.ts';
import { normalUrl } from '../protocol/normal-url.ts';
import type { PageWarning } from '../protocol/page-warnings.ts';
import type { Rendering } from '../client/index.ts';
import { withoutNoise } from './checks/noise.ts';

export interface Reading {
	title: string;
	text: string;
	words: string[];
	/** The text outside menus, headers and footers. */
	ownText: string;
	/** The text, links, images, metadata and structured data. */
	shown: string;
	/** Which kinds of element lie in which, however many there are of each. */
	structure: string;
	canonical?: string;
	hasBrokenData: boolean;
}

type Attributes = Record<string, string>;

const MAX_READ_BYTES = 2_000_000;
const SHOWN_ATTRIBUTES = 'href src srcset alt title aria-label rel hreflang lang itemprop content datetime'.split(' ');
const CRAWLERS_META =
	/^(?:description|keywords|author|robots|\w*bot|rating|news_keywords|theme-color|[\w-]*verif[\w-]*|citation_.*|dc\..*|[a-z]+:.*)$/i;
const LOADING_LINK = /stylesheet|preload|prefetch|preconnect/i;
const LANDMARK = /^(?:nav|header|footer|aside|navigation|banner|contentinfo|complementary)$/;
/** What is in these says nothing of the page's kind. */
const OPAQUE: ReadonlySet<string> = new Set(['svg', 'head', 'pre', 'math']);

/** With `needsScripts`, the page is of no use without the files that it links, so they count as shown. */
export function readPage(html: string, needsScripts = false): Reading {
	const reading: Omit<Reading, 'words' | 'structure'> = {
		title: '',
		text: '',
		ownText: '',
		shown: '',
		hasBrokenData: false,
	};
	const pairs = new Set<string>();
	const open: { name: string; shape: string; isAside: boolean; isOpaque: boolean; isMain: boolean }[] = [];
	let data: string | undefined;
	const parser = new Parser({
		onopentag(name, attributes): void {
			const parent = open.at(-1);
			reading.text += ' ';
			const shape = parent?.isOpaque ? '' : shapeOf(name, attributes);
			const isMain = parent?.isMain || name === 'main' || name === 'article';
			const isAside = parent?.isAside || (!isMain && LANDMARK.test(attributes.role ?? name));
			open.push({ name, shape, isAside, isMain, isOpaque: parent?.isOpaque || OPAQUE.has(name) });
			if (shape) pairs.add(`${parent?.shape}>${shape}`);
			if (name === 'script' && /ld\+json/i.test(attributes.type ?? '')) data = '';
			if (name === 'link' && /\bcanonical\b/i.test(attributes.rel ?? '')) reading.canonical ??= attributes.href;
			if (!isShown(name, attributes, needsScripts)) return;
			if (name === 'meta' || /^h\d$/.test(name))
				reading.shown += ` <${attributes.name ?? attributes.property ?? name}> `;
			for (const attribute of SHOWN_ATTRIBUTES)
				if (attributes[attribute]) reading.shown += ` ${attributes[attribute]} `;
		},
		ontext(text): void {
			const { name, isAside } = open.at(-1) ?? {};
			if (data !== undefined) data += text;
			if (name === 'script' || name === 'style') return;
			reading.shown += text;
			if (name === 'title' && open.at(-2)?.name !== 'svg') reading.title += text;
			else reading.text += text;
			if (name !== 'title' && !isAside) reading.ownText += text;
		},
		onclosetag(): void {
			open.pop();
			reading.text += ' ';
			if (data === undefined) return;
			reading.shown += data;
			reading.hasBrokenData ||= !isJson(data);
			data = undefined;
		},
	});
	parser.end(html);
	const words = reading.text.match(/\S+/g) ?? [];
	return { ...reading, words, text: words.join(' '), structure: [...pairs].toSorted().join(' ') };
}

/** What a result tells the node of its page. */
export function describeContent(html: string, reading: Reading, url: string): Pick<Rendering, 'digests' | 'warnings'> {
	const { title, text, canonical, shown, hasBrokenData } = reading;
	const applies: Record<PageWarning, boolean> = {
		'no-title': title.trim() === '',
		'no-text': text === '',
		'canonical-elsewhere':
			canonical !== undefined && normalUrl(URL.parse(canonical, url)?.href ?? '') !== normalUrl(url),
		'broken-json-ld': hasBrokenData,
		'too-large': Buffer.byteLength(html) > MAX_READ_BYTES,
	};
	const shownDigest = digestOf(shown);
	return {
		digests: { shown: shownDigest, version: digestOf(shownDigest, withoutNoise(html)) },
		warnings: (Object.keys(applies) as PageWarning[]).filter((warning) => applies[warning]),
	};
}

function isShown(name: string, attributes: Attributes, needsScripts: boolean): boolean {
	if (name === 'script' || (name === 'link' && LOADING_LINK.test(attributes.rel ?? ''))) return needsScripts;
	if (name !== 'meta' || attributes.property || attributes.itemprop) return true;
	return CRAWLERS_META.test(attributes.name ?? '') || /refresh|language/i.test(attributes['http-equiv'] ?? '');
}

/** Numbers are left out of classes, since they count stars or name one item. */
function shapeOf(name: string, { class: classes = '', disabled, hidden }: Attributes): string {
	if (name === 'script' || name === 'style') return '';
	return `${name}.${classes.replace(/\d+/g, '')}${disabled === undefined ? '' : '!'}${hidden === undefined ? '' : '?'}`;
}

function isJson(text: string): boolean {
	try {
		JSON.parse(text);
		return true;
	} catch {
		return false;
	}
}
