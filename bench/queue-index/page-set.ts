/** The pages that the loads post and ask for: a sample of real ones by size, and a few of 2 MB. */
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { summarize, type PageSummary } from '../../protocol/page-summary.ts';
import type { Bench } from './bench.ts';
import { check } from './inside/measuring.ts';
import { idsFrom } from './inside/rows.ts';
import { htmlOf, PAGE_BYTES, pagePath, type PageFolder } from './inside/sample-pages.ts';

export interface SentPage {
	content: Buffer;
	summary: PageSummary;
}

export const PAGE_HEADERS = { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' };
const PAGES = 128;
/** One page in this many has 2 MB. */
const LARGE_EVERY = 64;
const LARGE_BYTES = 2_000_000;
const VERSIONS = 2;

export class PageSet {
	/** For the tasks inside Harper. */
	readonly folder: PageFolder;
	readonly #pages: SentPage[][];

	/** Without `--real-pages` they are generated, and of 100 KB. */
	constructor({ plan, scratch }: Bench) {
		const sources =
			plan.realPages === undefined
				? idsFrom(0, 8).map((seed) => Buffer.from(htmlOf(seed, PAGE_BYTES)))
				: read(plan.realPages);
		const large = Buffer.concat([...sources, ...sources, ...sources].toReversed(), LARGE_BYTES);
		const count = plan.realPages === undefined ? LARGE_EVERY : PAGES;
		this.folder = { path: join(scratch, 'pages'), count, versions: VERSIONS };
		mkdirSync(this.folder.path, { recursive: true });
		const [largePage, ...others] = [large, ...sources].map(versionsOf);
		this.#pages = idsFrom(0, count).map((id) => (id % LARGE_EVERY === 0 ? largePage : others[id % others.length]));
		for (const [id, versions] of this.#pages.entries()) {
			for (const [version, { content }] of versions.entries())
				writeFileSync(pagePath(this.folder, id, version), content);
		}
	}

	/** Each version differs from the one before. Page 0 has 2 MB. */
	at(id: number, version: number): SentPage {
		return this.#pages[id % this.#pages.length][version % VERSIONS];
	}

	/** As they are stored. */
	get meanBytes(): number {
		return this.#pages.reduce((sum, [{ content }]) => sum + content.length, 0) / this.#pages.length;
	}
}

function versionsOf(source: Buffer): SentPage[] {
	return idsFrom(0, VERSIONS).map((version) => {
		const html = Buffer.concat([source, Buffer.from(`<p>Version ${version}`)]);
		return { content: gzipSync(html), summary: summarize(200, PAGE_HEADERS['content-type'], html) };
	});
}

function read(folder: string): Buffer[] {
	const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
		.filter((name) => /\.html(\.gz)?$/.test(name))
		.map((name) => ({ path: join(folder, name), size: statSync(join(folder, name)).size }))
		.toSorted((one, other) => one.size - other.size);
	check(files.length > 0, `${folder} holds no .html or .html.gz file`);
	return idsFrom(0, PAGES).map((index) => {
		const { path } = files[Math.floor(((index + 0.5) * files.length) / PAGES)];
		return path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path);
	});
}
