import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Importer } from '../../importer/importer.ts';
import { Walk } from '../../importer/walk.ts';
import { sitemapTarget } from '../../plugin/sitemaps/target.ts';
import { findingsOf, remarksOf, urlsOf } from '../support/read-source.ts';
import { Rig } from '../support/rig.ts';
import { range, urlOf } from '../support/samples.ts';

const [A, B, C] = ['a', 'b', 'c'].map((name) => urlOf(name));

for (const [name, text, skips = [], settings] of [
	['Search Console', `Top pages,Clicks,Impressions,CTR,Position\n${A},12,340,3.53%,8.1\n${B},200,200,100%,1`],
	['Search Console in German', `Die häufigsten Seiten;Klicks;Klickrate\n${A};12;3,53 %\n${B};1;1 %`],
	['Search Console in Japanese', `\ufeff上位のページ,クリック数,CTR\r\n${A},12,3.53%\r\n${B},1,1%\r\n`],
	['Bing', `"Page","Impressions","Avg. Position"\n"${A}","1,340","8.1"\n"${B}","3","1"`],
	['titles that look like headers', `Pages,,\nSite,${C},\n,,\nTop pages,Clicks,CTR\n${A},12,3%\n${B},1,1%`],
	['a title that is a name of the column', `Pages\nTop pages,Clicks\n${A},12\n${B},1`],
	['years for names', `Landing page,2029,2030\n${A},12,3\n${B},1,1`],
	['a rank first, and no name', `,Meilleures pages,Clics\n0,${A},12\n1,${B},1`],
	['a page number and a street', `Page,Address,Website\n1,1 High St,${A}\n2,2 Low St,${B}`],
	['an image first', `Bild,Produktseite\n${C}.jpg,${A}\n${C}.png?w=1,${B}`],
	['canonicals and redirects', `Kanoninen,Osoite,Ohjaus\n${A},${A},\n,${B},`],
	['the same URL twice', `Osoite,Koodattu osoite\n${A},${A}\n${B},${B}`],
	['a Markdown table', `| Top pages | Clicks |\n| --- | --- |\n| ${A} | 1 |\n| ${B} | 2 |`],
	['a chosen column', `Source,Destination\n${C},${A}\n${C},${B}`, [], { column: 'destination' }],
	[
		'paths',
		`# ----\n# All users, 28 days\n\nPage path and screen class,Views\n/a,12\n/b,3`,
		[],
		{ baseUrl: 'https://a.test' },
	],
	['a path beside its URL', `Label,Hits,Metadata: url\n/a,3,${A}\n/b,1,${B}`],
	[
		"a shop's own types and numbers",
		`url,Content Type,Price,Status,Photo type\n${A},video,200,1,image/png\n${B},image,404,0,image/png`,
	],
	['statuses with a decimal point', `url,Status\n${A},200.0\n${C},404.0\n${B},200.0`, ['status 404']],
	['types as words', `URL,Typ\n${A},HTML\n${C}.png,PNG\n${C}.js,JS\n${B},HTML`, ['PNG', 'JS']],
	['a wrapped header', `Top pages,"All\nclicks","Status\ncode"\n${A},1,200\n${C},1,404\n${B},1,200`, ['status 404']],
	['JSON with a key of its own', `{"keys":"${A}","clicks":1}\n{"keys":"${B}","clicks":2}`],
	[
		'Screaming Frog',
		`"Internal - All"\n"Address","Content Type","Status Code","Status","Redirect URL"\n"${A}","text/html; charset=UTF-8","200","OK",""\n"${C}.png","image/png","200","OK",""\n"${C}","text/html","301","Moved","${A}"\n"${C}/x","","0","Blocked",""\n"${B}","application/xhtml+xml","200","OK",""`,
		['image/png', 'status 301', 'status 0'],
	],
	[
		'a crawler in Russian',
		`Страница;Тип;Код ответа\n${A};text/html;200 OK\n${C};text/html;404 Not Found\n${C}.js;application/javascript;200 OK\n${B};text/html;200 OK`,
		['status 404', 'application/javascript'],
	],
	[
		'Sitebulb',
		`No.,URL,Content Type,HTTP Status Code\n1,${A},HTML,200\n2,${C}.css,CSS,200\n3,${C},HTML,500\n4,${B},HTML,200`,
		['CSS', 'status 500'],
	],
	[
		'a crawl in JSON',
		`{"url":"${A}","status":200,"content_type":"text/html"}\n{"url":"${C}","status":404,"content_type":"text/html"}\n{"url":"${C}.pdf","status":200,"content_type":"application/pdf"}\n{"url":"${B}"}`,
		['status 404', 'application/pdf'],
	],
]) {
	test(`${name} gives its pages alone`, async () => {
		const findings = (await findingsOf(text, settings)).filter(({ kind }) => kind !== 'warning');
		assert.deepEqual(
			findings.flatMap(({ row }) => row?.url ?? []),
			[A, B],
		);
		assert.deepEqual(
			findings.flatMap(({ reason }) => reason ?? []),
			skips,
		);
	});
}

test('a table is found when its rows are long, or a row of totals comes first', async () => {
	const rows = range(300).map((n) => `${urlOf(n)},"${'long, '.repeat(100)}",1`);
	assert.deepEqual(
		await urlsOf(['Top pages,Title,Clicks', 'Total,,300', ...rows].join('\n')),
		range(300).map((n) => urlOf(n)),
	);
});

test('columns that could each hold the pages are named, and none is guessed', async () => {
	const links = `Type,Source,Destination\nLink,${A},${B}\nLink,${A},${C}`;
	await assert.rejects(urlsOf(links), /has URLs in "Source" and "Destination"; .* --column/);
	await assert.rejects(urlsOf(links, { column: 'Target' }), /has no column "Target"/);
});

test('a crawl that starts with hundreds of images gives its one page', async () => {
	const images = range(300).map((n) => `${urlOf(n)}.png;image/png`);
	assert.deepEqual(await urlsOf(['Adresse;Inhaltstyp', ...images, `${A};text/html`].join('\n')), [A]);
});

test('paths ask for their site', async () => {
	assert.match((await remarksOf('Page,Views\n/a,12')).at(-1), /"\/a" .* a path; give its site in --base-url/);
});

test('rows with no header are never taken for URLs, and URLs with commas are never cut', async () => {
	for (const rows of [
		`${A},12,340,3.53%,8.1`,
		`${A},12\n${B},3`,
		`${A};${B}\n${B};${C}`,
		`${A},Home page\n${B},About`,
		`${A} 12\n${B} 3`,
	]) {
		assert.deepEqual(await urlsOf(rows), []);
		assert.match((await remarksOf(rows))[0], /has several columns; name them in a header line/);
	}
	for (const [title, ...urls] of [
		['', `${A},12`, B],
		['', `${A}?ids=1,2`, `${A}?ids=3,4`],
		['Pages, March', `${A},x`, B, C],
		['My list, v2', `${A},x`],
		['Exported 1 May,2020\nurl', `${A},x`, `${B},y`],
		['url', `${A},12`, `${B},3`],
		['# Pages, March', `${A},x`, `${B},y`],
	]) {
		assert.deepEqual(await urlsOf([title, ...urls].join('\n')), urls);
	}
});

test('a prune takes a page that the crawler found gone, and not one that failed', async () => {
	const rig = await Rig.start();
	async function importCrawl(statuses) {
		const text = ['url,status code', ...[A, B, C].map((url, index) => `${url},${statuses[index]}`)].join('\n');
		const open = async () => ({ bytes: ReadableStream.from([Buffer.from(text)]), close() {} });
		const importer = new Importer(sitemapTarget(rig.context), {});
		await importer.read(new Walk({ label: 'crawl', open }, { allowHosts: [] }), 'crawl');
		await importer.prune(true);
		return importer.report;
	}
	await importCrawl([200, 200, 200]);
	assert.match((await importCrawl([404, 404, 404])).pruneRefused, /not read to its end/);
	const { skipped, removed, warnings } = await importCrawl([200, 503, 404]);
	assert.deepEqual([skipped, removed, Boolean(rig.row('b'))], [2, 1, true]);
	assert.equal(warnings[0].reason, 'skipped what is no page: status 503 (1), status 404 (1)');
});
