// node --import=./scripts/typescript.js test/renderer/real-pages.proof.ts FOLDER
// Stores each .html.gz file under the folder, and sees that what was stored parses back to the same document.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { FOR_CRAWLERS, serveFiles, useRenderer } from './support.ts';

const [folder, only = ''] = process.argv.slice(2);
const files = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.html.gz') && path.match(only));
/** Their scripts would find none of their files. */
const headers = {
	'content-type': 'text/html; charset=utf-8',
	'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'",
};

/** The parser adds these tags, and picks a first option, with no change to what is shown. */
const toParts = (html) => html.replace(/<\/?(?:tbody|tr|colgroup)>| selected=""/g, '').split(/(?=<)/);

describe('real pages', { concurrency: 3 }, () => {
	const render = useRenderer();
	for (const file of files) {
		test(file, async (context) => {
			const site = await serveFiles(context, {});
			const store = async (body) => {
				site.pages['/page'] = { body, headers };
				return (await render(`${site.origin}/page`, FOR_CRAWLERS)).content;
			};
			// A refresh would leave the page.
			const stored = await store(
				String(gunzipSync(readFileSync(join(folder, file)))).replace(/http-equiv=["']?refresh/gi, ''),
			);
			const [first, again] = [stored, await store(stored)].map(toParts);
			const place = first.findIndex((part, index) => part !== again[index]);
			const around = (parts) => parts.slice(Math.max(0, place - 3), place + 3).map((part) => part.slice(0, 200));
			assert.ok(place === -1, JSON.stringify([around(first), around(again)]));
			assert.equal(again.length, first.length);
		});
	}
});
