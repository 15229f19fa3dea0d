import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { parseTime } from '../../importer/dates.ts';
import { UnreadableFile } from '../../importer/finding.ts';
import { MAX_FILE_BYTES, MAX_PIECE_LENGTH, MEBIBYTE } from '../../importer/limits.ts';
import { FingerprintSets } from '../../importer/fingerprint-sets.ts';
import { findingsOf, urlsOf } from '../support/read-source.ts';
import { DAY, HOUR, range, urlOf } from '../support/samples.ts';
import { urlset } from '../support/sitemaps.ts';

/** The rows without their unset fields, and any other finding as text. */
async function rowsOf(content, settings) {
	return (await findingsOf(content, settings)).map(({ kind, row, line, reason, url }) =>
		row ? JSON.parse(JSON.stringify(row)) : `${kind} ${line}: ${reason ?? url}`,
	);
}

const CAFE = urlOf('café€?a=1&b=2');
const NEW_YEAR = Date.UTC(2020, 0, 1);

describe('XML', () => {
	test('a byte-order mark, a blank line, padding, CDATA and an image make one URL', async () => {
		const xml = `\ufeff\n<?xml version="1.0"?><urlset xmlns:image="i">
			<url><loc>\n https://a.test/?a=1&amp;b=2 </loc><image:image><image:loc>https://a.test/i.png</image:loc></image:image></url>
			<url><image:loc>https://a.test/j.png</image:loc><loc><![CDATA[https://a.test/?a=1&b=2]]></loc></url>
			<url><loc>https://a.test/?a=1&b=2</loc></url></urlset>`;
		assert.deepEqual(await urlsOf(xml), Array(3).fill('https://a.test/?a=1&b=2'));
	});

	test('changefreq always, Daily, yearly and sometimes are the lower bound, a day, the upper bound and the default', async () => {
		const words = ['always', 'Daily', 'yearly', 'sometimes'];
		const rows = await rowsOf(urlset(words.map((word) => [word, `<changefreq> ${word} </changefreq>`])));
		const warning = rows.pop();
		assert.deepEqual(
			rows.map(({ interval }) => interval),
			[HOUR, DAY, 30 * DAY, undefined],
		);
		assert.match(warning, /warning 6: changefreq is ignored: "sometimes"/);
	});

	test('feeds give the link and date of each entry, and nothing of the channel', async () => {
		const page = { url: urlOf('post'), fromSitemap: true, lastModified: NEW_YEAR };
		for (const feed of [
			`<rss><channel><link>https://a.test/</link><item><title>a&nbsp;b</title><link>${page.url}</link><pubDate>Wed, 01 Jan 2020 01:00:00 +0100</pubDate></item></channel></rss>`,
			`<rss><channel><item><guid>${page.url}</guid><pubDate>1 Jan 2020 00:00 GMT</pubDate></item></channel></rss>`,
			`<rdf:RDF><item><link>${page.url}</link><dc:date>2020-01-01</dc:date></item></rdf:RDF>`,
			`<feed xml:base="https://a.test/"><link href="/"/><entry><link rel="edit" href="/edit"/><link href="post"/><published>2019-01-01</published><updated>2020-01-01T00:00:00Z</updated></entry></feed>`,
			`<s:URLSET><s:URL><s:LOC>${page.url}</s:LOC><s:LastMod>2020</s:LastMod></s:URL></s:URLSET>`,
		]) {
			assert.deepEqual(await rowsOf(feed), [page], feed);
		}
	});

	test('an entity is never expanded or fetched, and costs only its own entry', async () => {
		const laughs = range(30).map((n) => `<!ENTITY e${n + 1} "&e${n};&e${n};">`);
		const xml = `<!DOCTYPE urlset [<!ENTITY e0 "ha">${laughs.join('')}<!ENTITY file SYSTEM "package.json">]>
			${urlset(['&e30;', '&file;', 'good']).split('?>')[1]}`;
		const refusal = 'the entry uses an XML entity, and those are never expanded';
		assert.deepEqual(await rowsOf(xml), [
			`rejection 4: ${refusal}`,
			`rejection 5: ${refusal}`,
			{ url: urlOf('good'), fromSitemap: true },
		]);
	});
});

describe('lists and tables', () => {
	const rows = [
		{ url: urlOf('a,b'), interval: HOUR, lastModified: NEW_YEAR },
		{ url: urlOf('c'), interval: DAY },
	];
	for (const [name, text] of Object.entries({
		'a clean CSV': 'url,interval,lastmod\n"https://a.test/a,b",1h,2020-01-01\nhttps://a.test/c,daily,\n',
		'semicolons, a title and blank rows':
			'sep=;\r\nPages;;\r\n"All of them\r\n;;\r\n URL ;Interval;Last Modified\r\nhttps://a.test/a,b; 1h ;01.01.2020\r\n;;\r\nhttps://a.test/c;1d;N/A',
		'tabs, another order and a repeated header':
			'lastmod\tchangefreq\tloc\r2020/1/1\tHOURLY\thttps://a.test/a,b\rlastmod\tchangefreq\tloc\r\tdaily\thttps://a.test/c\r',
		"a spreadsheet's numbers, in a Markdown fence":
			'```csv\nurl;interval;lastmod\nhttps://a.test/a,b;3.600.000;２０２０-01-01\nhttps://a.test/c;8,64E+07;\n```',
		'a JSON array with stray commas':
			'[\n{"url":"https://a.test/a,b","interval":"1h","lastmod":"2020",},\n{"url":"https://a.test/c","interval":"1d"}\n]',
		'JSON Lines':
			'{"URL":"https://a.test/a,b","interval":3600000,"lastmod":1577836800}\n\n{"loc":"https://a.test/c","changefreq":"daily"}',
	})) {
		test(name, async () => assert.deepEqual(await rowsOf(text), rows));
	}

	test('a list may have a header, comments, quotes and commas', async () => {
		const list = 'My pages\nURL\n# news\n\n  https://a.test/a,b  # why\n"https://a.test/c"\n- https://a.test/d#e\n';
		assert.deepEqual(await rowsOf(list), [{ url: urlOf('a,b') }, { url: urlOf('c') }, { url: urlOf('d#e') }]);
	});

	test('the usual devices are known in any letter case, and others stay as written', async () => {
		const devices = await rowsOf('url,device\nhttps://a.test/,Mobile\nhttps://a.test/,TV');
		assert.deepEqual(
			devices.map(({ deviceType }) => deviceType),
			['mobile', 'TV'],
		);
	});

	test('robots.txt gives its sitemaps', async () => {
		const robots =
			'User-agent: *\nDisallow: /x\nSITEMAP : https://a.test/s.xml # main\n#Sitemap: https://a.test/old.xml';
		assert.deepEqual(await rowsOf(robots), ['child 3: https://a.test/s.xml']);
	});

	for (const [text, diagnostic] of [
		['https://a.test/\na.test/x', /rejection 2: url: "a.test\/x" is not an absolute/],
		['https://a.test/x,daily', /rejection 1: .* has several columns/],
		['https://a.test/x https://a.test/y', /rejection 1: .* more than one URL/],
		['Title\n\nurl,interval\n\nhttps://a.test/,often', /rejection 5: interval: "often" is not a duration/],
		['url,interval\nhttps://a.test/a,b,1h', /rejection 2: has 3 cells, and the header 2/],
		['url,nextRenderTime\nhttps://a.test/,2030-01-01 09:00', /rejection 2: nextRenderTime: .* with its zone/],
		['url,lastmod\nhttps://a.test/,01/02/2020', /warning 2: lastmod is ignored: "01\/02\/2020"/],
		['url,intervall\nhttps://a.test/,1h', /warning 1: not used: "intervall"/],
		['{"url":"https://a.test/"}\n{"url":"https://a.te', /rejection 2: not a whole JSON value/],
	]) {
		test(`${JSON.stringify(text)} names its line and cause`, async () => {
			assert.match((await rowsOf(text)).filter((row) => typeof row === 'string').join('\n'), diagnostic);
		});
	}
});

describe('bytes', () => {
	const texts = [urlset(['café€?a=1&amp;b=2']), `url,interval\r\n${CAFE},1h\r\n`, `${CAFE}\r\n`, `{"url":"${CAFE}"}`];
	const encoders = [
		(text) => Buffer.from(text),
		(text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
		(text) => Buffer.from(text, 'utf16le').swap16(),
		(text) => Buffer.from(text.replace('€', '\x80'), 'latin1'),
		(text) => gzipSync(text),
		(text) => gzipSync(gzipSync(text)),
	];

	test('every format reads the same in every encoding, however it is cut into chunks', async () => {
		for (const text of texts) {
			for (const encode of encoders) {
				for (const chunkBytes of [1, 7, 65_536]) assert.deepEqual(await urlsOf(encode(text), { chunkBytes }), [CAFE]);
			}
		}
	});

	test('an encoding that is declared is used, and one that is guessed is told', async () => {
		const bytes = Buffer.from('https://a.test/\xe4\n', 'latin1');
		assert.deepEqual(await rowsOf(bytes, { encoding: 'windows-1251' }), [{ url: urlOf('д') }]);
		assert.match((await rowsOf(bytes))[1], /is not UTF-8, and was read as windows-1252/);
	});

	test('a damaged file gives findings or a named cause, and nothing else', async () => {
		const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
		const property = fc.asyncProperty(
			fc.constantFrom(...texts),
			fc.constantFrom(...encoders),
			damage,
			async (text, encode, edits) => {
				const bytes = encode(text);
				for (const [at, byte] of edits) bytes[at % bytes.length] = byte;
				await findingsOf(bytes).catch((error) => assert.ok(error instanceof UnreadableFile, error.stack));
			},
		);
		await fc.assert(property, { seed: 1, numRuns: 500 });
	});

	const blankLines = gzipSync(`${' '.repeat(MEBIBYTE)}\n`);
	for (const [name, content, cause, settings] of [
		['an HTML page', '<!-- x -->\n<!DOCTYPE html><html><p>Oops', /is an HTML page/],
		['other XML', '<Error><Code>AccessDenied</Code></Error>', /its root element is "Error"/],
		['XML that is cut short', urlset(['a']).slice(0, -5), /not well-formed XML, or is cut short/],
		['gzip that is cut short', gzipSync(urlset(['a'])).subarray(0, -9), /damaged or cut short, as gzip/],
		['a quote that is left open', 'url,interval\n"https://a.test/,1h\n', /a quote is opened and never closed/],
		['JSON over many lines', '[\n  {\n    "url": "https://a.test/"', /give each one line/],
		['a workbook', 'PK\u0003\u0004\0\0', /save the sheet as CSV/],
		['an empty file', '\n', /is empty/],
		['a file that is too large', 'x', /larger than the limit/, { byteLength: MAX_FILE_BYTES + 1 }],
		['a gzip bomb', Buffer.concat(Array(5000).fill(blankLines)), /200 times its compressed size/],
		['three layers of gzip', gzipSync(gzipSync(gzipSync('x'))), /compressed more than 2 times/],
		['deep nesting', `<urlset>${'<a>'.repeat(200)}`, /deeper than the limit of 100/],
		['an endless line', 'x'.repeat(MAX_PIECE_LENGTH + 1), /line is longer than the limit/],
		['an endless loc', `<urlset><url><loc>${'x'.repeat(MAX_PIECE_LENGTH)}`, /without a tag/],
	]) {
		test(`${name} is refused`, () => assert.rejects(findingsOf(content, settings), cause));
	}
});

test('a date is read in its usual spellings, and never guessed', () => {
	const time = Date.UTC(2020, 0, 31, 13, 5);
	for (const text of [
		'2020-01-31T14:05+01:00',
		'2020-01-31 13:05:00.000',
		'1/31/2020 1:05 PM',
		'31.01.2020 13:05',
		'Fri, 31 Jan 2020 08:05:00 EST',
		'1580475900',
		'31 Jan 2020 15:05+02:00',
		'31 January 2020, 08:05 -0500',
		'Mon, 31 Jan 2020 13:05:00 GMT',
		'Friday, January 31st, 2020 at 1:05 PM',
		'Fri Jan 31 2020 14:05:00 GMT+0100 (Central European Standard Time)',
		'Fri Jan 31 13:05:00 UTC 2020',
		'Jan 31, 2020 8:05 AM EST',
		'31-Jan-2020 18:35 UTC+5:30',
		'31. Januar 2020 13:05',
		'31 janv. 2020 13:05',
		'31 de enero de 2020 13:05',
		'2020年1月31日 13:05',
		'20200131T130500Z',
		'2020-1-31T13:05:00 +00',
	]) {
		assert.equal(parseTime(text, false), time, text);
	}
	for (const text of [
		'01/02/2020',
		'2020-02-30',
		'2020-01-31T25:00Z',
		'43861',
		'soon',
		'31 Feb 2030',
		'Mar 30',
		'Sun, 31 Feb 2030 10:00:00 GMT',
		'10 Jan 2030 10:00 IST',
		'10 Jan 2030 10:61',
		'10-Jan-30',
		'Maybe 2030',
		'10:00',
	]) {
		assert.equal(parseTime(text, false), undefined, text);
	}
});

test('FingerprintSets tells similar texts, and its sets, apart as it grows', () => {
	const seen = new FingerprintSets();
	const urls = range(200_000).map((n) => urlOf(`product/${n}`));
	assert.ok(urls.every((url) => seen.add(0, url)));
	assert.ok(urls.every((url) => seen.has(0, url) && !seen.add(0, url) && !seen.has(1, url) && !seen.has(0, `${url}/`)));
});
