import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { crc32, gzipSync } from 'node:zlib';
import { findingsOf, remarksOf, urlsOf } from '../support/read-source.ts';
import { range, urlOf } from '../support/samples.ts';
import { urlset } from '../support/sitemaps.ts';

describe('gzip', () => {
	const names = range(3000).map(String);
	const urls = names.map((name) => urlOf(name));
	const packed = gzipSync(urlset(names));
	const followedBy = (text) => Buffer.concat([packed, Buffer.from(text)]);

	test('is read whole whatever follows it, and wherever the chunks end', async () => {
		for (const tail of ['\n<!-- served from cache -->', '\n', '\0\0\0', '\x1f']) {
			for (const chunkBytes of [1001, packed.length - 8, packed.length, 65_536]) {
				assert.deepEqual(await urlsOf(followedBy(tail), { chunkBytes }), urls);
			}
		}
	});

	test('warns of the text that it ignores, but not of blanks', async () => {
		assert.deepEqual(await remarksOf(followedBy('<!-- -->')), ['the text that follows its gzip data is ignored']);
		assert.deepEqual(await remarksOf(followedBy('\r\n')), []);
	});

	test('may have several members, and every optional field of a header', async () => {
		const plain = gzipSync(`${urlOf('b')}\n`);
		plain[3] = 2 | 4 | 8 | 16;
		const fields = Buffer.from('\x03\0xyzlist.txt\0a comment\0??');
		fields.writeUInt16LE(crc32(fields.subarray(0, -2), crc32(plain.subarray(0, 10))) & 0xffff, fields.length - 2);
		const members = [gzipSync(`${urlOf('a')}\n`), plain.subarray(0, 10), fields, plain.subarray(10)];
		for (const chunkBytes of [1, 65_536]) {
			assert.deepEqual(await urlsOf(Buffer.concat(members), { chunkBytes }), [urlOf('a'), urlOf('b')]);
		}
	});

	test('is refused if its checksum is wrong, or it is cut anywhere', async () => {
		const wrong = Buffer.from(packed);
		wrong[wrong.length - 8] ^= 1;
		await assert.rejects(urlsOf(wrong), /as gzip \(incorrect checksum\)/);
		for (const length of [2, 10, 500, -8, -1]) await assert.rejects(urlsOf(packed.subarray(0, length)), /cut short/);
	});
});

describe('an entry with no loc', () => {
	test('is followed, or scheduled, by its own text', async () => {
		const index = '<sitemapindex><sitemap>\n https://a.test/s?a&b <lastmod>2020</lastmod></sitemap></sitemapindex>';
		assert.deepEqual(await findingsOf(index), [{ kind: 'child', line: 1, url: 'https://a.test/s?a&b' }]);
		const pages = `<urlset><url><![CDATA[${urlOf('a')}]]></url><url>new <loc>${urlOf('b')}</loc></url></urlset>`;
		assert.deepEqual(await urlsOf(pages), [urlOf('a'), urlOf('b')]);
	});

	test('is rejected by name if it has no text either, or uses an entity', async () => {
		const index = '<sitemapindex><sitemap><x>https://a.test/</x></sitemap><sitemap>&host;/s</sitemap></sitemapindex>';
		assert.deepEqual(await remarksOf(index), [
			'the <sitemap> has no <loc>',
			'the entry uses an XML entity, and those are never expanded',
		]);
	});
});

for (const [date, advice] of [
	['02/11/2026', /is ambiguous: the day or the month may come first; write 2026-11-02 or 2026-02-11$/],
	['2-11-2026 9:30', /is ambiguous: .* write 2026-11-02 or 2026-02-11$/],
	['14/03/26', /is ambiguous: its year has two digits; write the date as YYYY-MM-DD$/],
	['46328', /is ambiguous: it looks like a spreadsheet's serial date; write it as YYYY-MM-DD, probably 2026-11-02$/],
	['46328,75', /is ambiguous: .* probably 2026-11-02$/],
	['31/31/2026', /is not a time such as 2030-01-31/],
]) {
	test(`the date ${date} is not guessed, and the message says what to write`, async () => {
		for (const column of ['lastmod', 'nextRenderTime']) {
			const diagnostics = await remarksOf(`url;${column}\n${urlOf('a')};${date}\n${urlOf('b')};14/03/2026`);
			assert.equal(diagnostics.length, 1);
			assert.match(diagnostics[0], advice);
		}
	});
}
