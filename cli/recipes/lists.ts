/** Who is a crawler, and what is a file, for every recipe. Each list holds regular expressions. */
import { createRequire } from 'node:module';
import { list as botPatterns } from 'isbot';
import mimeTypes from 'mime-db';
import { parse } from 'tldts';
import { FAMILY_PATTERNS } from '../../protocol/crawlers.ts';

/** Monitors, scanners and HTTP libraries are bots too, but they want the site's own answer. */
const TAGS = new Set(['search-engine', 'social-preview', 'ai-crawler', 'seo', 'advertising', 'archiver']);
const PAGE_TYPE = /^text\/html|xhtml|httpd-php/;
/** A path such as `/reviews/example.com` is a page, so of the extensions that are also domains only these count. */
const FILES_DESPITE_DOMAIN = new Set(['zip', 'mov', 'map', 'md']);

// The package's ES module makes Node 20 print a warning.
const agents = createRequire(import.meta.url)('crawler-user-agents') as { pattern: string; tags: string[] }[];

/** A crawler is a bot that has a known name. Either list alone takes in some apps' browsers. */
export const LISTS = {
	bots: botPatterns,
	/** Browsers that both lists take in. */
	people: ['sogou(?:mse|mobile|search)', 'metaiab', '; wv\\)'],
	families: FAMILY_PATTERNS,
	/** Only this list minds case. */
	names: agents.filter(({ tags }) => tags.some((tag) => TAGS.has(tag))).map(({ pattern }) => pattern),
	extensions: fileExtensions(),
};

function fileExtensions(): string[] {
	const all = Object.entries(mimeTypes).flatMap(([type, { extensions = [] }]) =>
		PAGE_TYPE.test(type) ? [] : extensions,
	);
	// A number or a single letter more often ends a version or a name.
	const plain = [...new Set(all)].filter((extension) => /^(?!\d+$)\w{2,}$/.test(extension));
	return plain.filter((extension) => !parse(`a.${extension}`).isIcann || FILES_DESPITE_DOMAIN.has(extension));
}
