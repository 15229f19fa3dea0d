/** What would hurt a page with crawlers. */

export const PAGE_WARNINGS = ['no-title', 'no-text', 'canonical-elsewhere', 'broken-json-ld', 'too-large'] as const;

export type PageWarning = (typeof PAGE_WARNINGS)[number];

export const WARNING_WORDS: Record<PageWarning, string> = {
	'no-title': 'It has no title.',
	'no-text': 'It has no text.',
	'canonical-elsewhere': 'Its canonical link points elsewhere, so that page is indexed instead.',
	'broken-json-ld': 'A block of its JSON-LD is broken.',
	'too-large': 'It is over 2 MB, and Google reads no further than that.',
};
