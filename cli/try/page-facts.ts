/** What a crawler reads in a page, and what in that would hurt. */
import { DomUtils, parseDocument } from 'htmlparser2';
import { messageOf, quote } from '../../protocol/errors.ts';
import { normalUrl } from '../../protocol/normal-url.ts';

export interface PageFacts {
	title: string | null;
	description: string | null;
	canonical: string | null;
	robots: string | null;
	words: number;
	links: number;
	bytes: number;
	/** Why each block of JSON-LD that is broken cannot be read. */
	jsonLdErrors: string[];
}

type Tag = ReturnType<typeof DomUtils.findAll>[number];

const UNREAD: ReadonlySet<string> = new Set(['script', 'style', 'template', 'noscript', 'title']);
const MAX_READ_BYTES = 2_000_000;
const words = new Intl.Segmenter('en', { granularity: 'word' });

export function readFacts(html: string, url: string, robotsHeader?: string): PageFacts {
	const document = parseDocument(html);
	const tags = DomUtils.findAll(() => true, document.children);
	const named = (name: string): Tag[] => tags.filter((tag) => tag.name === name);
	const metas = (name: string): string[] =>
		named('meta').flatMap(({ attribs }) => (attribs.name?.toLowerCase() === name ? (attribs.content ?? '') : []));
	const title = named('title').find(({ parent }) => (parent as Tag).name !== 'svg');
	const canonical = named('link').find(({ attribs }) => /\bcanonical\b/i.test(attribs.rel ?? ''))?.attribs.href;
	const jsonLd = named('script').filter(({ attribs }) => attribs.type?.toLowerCase() === 'application/ld+json');
	const facts = {
		title: (title && DomUtils.textContent(title).trim()) || null,
		description: metas('description')[0] || null,
		canonical: canonical === undefined ? null : (URL.parse(canonical, url)?.href ?? canonical),
		robots: [robotsHeader, ...metas('robots')].filter(Boolean).join(', ') || null,
		links: named('a').filter(({ attribs }) => /^(?!#[^!/]|#?$|javascript:)/i.test(attribs.href ?? '')).length,
		bytes: Buffer.byteLength(html),
		jsonLdErrors: jsonLd.flatMap((script) => errorInJson(DomUtils.textContent(script)) ?? []),
	};
	for (const tag of tags) if (UNREAD.has(tag.name)) tag.children = [];
	const texts = DomUtils.filter(({ type }) => type === 'text', document.children).map((text) =>
		DomUtils.textContent(text),
	);
	return { ...facts, words: texts.reduce((sum, text) => sum + countWords(text), 0) };
}

export function warningsOf(
	{ title, canonical, robots, words: count, bytes, jsonLdErrors }: PageFacts,
	url: string,
): string[] {
	const isElsewhere = canonical !== null && normalUrl(canonical) !== normalUrl(url);
	return [
		title === null && 'It has no title.',
		count === 0 && 'It has no text.',
		isElsewhere && `Its canonical link points elsewhere, to ${quote(canonical)}, so that page is indexed instead.`,
		/\b(?:noindex|none)\b/i.test(robots ?? '') && 'It says noindex.',
		...jsonLdErrors.map((error) => `A block of its JSON-LD is broken: ${error}`),
		bytes > MAX_READ_BYTES && 'It is over 2 MB, and Google reads no further than that.',
	].filter((warning) => warning !== false);
}

/** The segmenter takes quadratic time on a long text, and is needed only where words have no spaces between them. */
function countWords(text: string): number {
	let count = 0;
	for (const [run] of text.matchAll(/\S{1,200}/g)) {
		if (/^[!-~]+$/.test(run)) count += Number(/\w/.test(run));
		else for (const { isWordLike } of words.segment(run)) count += Number(isWordLike);
	}
	return count;
}

function errorInJson(text: string): string | undefined {
	try {
		JSON.parse(text);
		return undefined;
	} catch (error) {
		return messageOf(error);
	}
}
