/** Pages as a renderer sends them, the same on every thread and in the harness. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { fractionOf, idsFrom } from './rows.ts';

export const PAGE_BYTES = 100_000;
/** Gzip makes it about 6 KB, which Harper keeps inside the record, and so writes to its log too. */
export const SMALL_PAGE_BYTES = 22_000;
const VERSIONS = 8;
const VOCABULARY = 3000;

const made: Record<string, Buffer> = {};

/** A product list that gzip shrinks to about a fifth, as it does a real page. Each version differs from the one before. */
export function gzippedPage(version: number, bytes: number): Buffer {
	return (made[`${version % VERSIONS} ${bytes}`] ??= gzipSync(htmlOf(version % VERSIONS, bytes)));
}

/** Where the harness has left its set of pages. */
export interface PageFolder {
	path: string;
	count: number;
	versions: number;
}

export function pagePath({ path, count, versions }: PageFolder, id: number, version: number): string {
	return join(path, `${id % count}-${version % versions}.html.gz`);
}

export function readPage(folder: PageFolder, id: number, version: number): Buffer {
	const path = pagePath(folder, id, version);
	return (made[path] ??= readFileSync(path));
}

export function htmlOf(version: number, bytes: number): string {
	let drawn = 0;
	const draw = (below: number): number => Math.floor(fractionOf(drawn++, `page ${version}`) * below);
	const word = (): string => Math.floor(fractionOf(draw(draw(VOCABULARY)), 'word') * 36 ** 6).toString(36);
	const words = (count: number): string => idsFrom(0, count).map(word).join(' ');
	let html = `<!doctype html><html><head><title>${words(5)}</title></head><body><ul>`;
	while (html.length < bytes) {
		const link = `<a class="card-link" href="/products/${word()}-${draw(1e6)}">${words(3)}</a>`;
		const price = `<span class="price price-current">${draw(500)}.99</span>`;
		html += `<li class="card card-product"><h3 class="card-title">${link}</h3><p class="card-text">${words(12)}</p>${price}</li>`;
	}
	return `${html}</ul></body></html>`;
}
