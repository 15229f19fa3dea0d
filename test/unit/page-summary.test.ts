import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { contentDigest } from '../../protocol/content-digest.ts';
import { summarize } from '../../protocol/page-summary.ts';

const summaryOf = (html) => summarize(200, 'text/html', Buffer.from(html));

describe("a page's fingerprint", () => {
	const fingerprintOf = (html) => summaryOf(html).fingerprint;
	const SAME = [
		['<script nonce="@">start("@")</script>', 'a1', 'b2'],
		['<meta name="csrf-token" content="@"><input type="hidden" value="@"><!-- @ -->', 'a1', 'b2'],
		['<p>Built @</p>', '2030-01-01T10:00:00Z', '2030-01-02T11:30:05.120Z'],
		['<p>Built @</p>', 'Tue, 01 Jan 2030 10:00:00 GMT', 'Wed, 02 Jan 2030 11:30:05 GMT'],
		['<p>Built @</p>', '1893456000000', '1893456000731'],
		['<a href="/cart?token=@">Cart</a>', 'abc', 'xyz'],
		['<a class="a" title="@">@</a><textarea>@</textarea>', '&pound;1 &#38; up', '£1 & up'],
	];
	const OTHER = [
		['<p>Now @</p>', '£19.99', '£18.99'],
		['<p>Open until @</p>', '17:00', '18:00'],
		['<a href="@">Next</a>', '/page/2', '/page/3'],
		['<meta name="robots" content="@">', 'index', 'noindex'],
		['<script type="application/ld+json">{"price":@}</script>', '1', '2'],
		['<script type="application/ld&#x2B;json">{"name":"@"}</script>', '&amp;', '&'],
	];
	for (const [html, ...values] of [...SAME, ...OTHER]) {
		const isSame = SAME.some((entry) => entry[0] === html);
		test(`${isSame ? 'ignores' : 'follows'} ${html.replaceAll('@', values[0])}`, () => {
			const [one, other] = values.map((value) => fingerprintOf(html.replaceAll('@', value)));
			assert.equal(one === other, isSame);
		});
	}
});

describe("a page's summary", () => {
	// A parser whose time grows with the square of the depth takes minutes over these.
	const UNITS = ['<div>', '<div><span></b>', '<svg>', '<form><i>', '<b></p>', '<svg><style>', '<math><mi></clippath>'];
	for (const unit of UNITS) {
		test(`is made of 500 KB of ${unit}, with what comes after it`, () => {
			const page = (price) => `<title>Deep</title>${unit.repeat(5e5 / unit.length)}<a></a><p>£${price}</p>`;
			const [one, other] = [1, 2].map((price) => summaryOf(page(price)));
			assert.deepEqual([one.title, one.textLength], ['Deep', 2]);
			assert.notEqual(one.fingerprint, other.fingerprint);
		});
	}

	test('counts each text once and no script, at any depth', () => {
		for (let depth = 505; depth < 520; depth++) {
			const page = `${'<b>x'.repeat(depth)}<script src="a">if (a<b) c()</script>x</br><style>p{}</style>`;
			assert.equal(summaryOf(page).textLength, depth + 1);
		}
	});

	test('and its digest are those that release c354927 stored', () => {
		const page = `<title>Tea &amp; cake</title><meta name="csrf-token" content="a1"><meta name="description" content="Café">
<script nonce="b2">go()</script><ul><li>One<li>T</b>wo<br></ul><svg><title>Icon</title></svg><a href="/?sid=3">10:00:05</a>`;
		assert.deepEqual(summaryOf(page), { title: 'Tea & cake', textLength: 18, fingerprint: 173716327 });
		assert.equal(contentDigest(Buffer.from(page)), 'ZZNHjEj2CYAPS6fTM2FXgL');
	});
});

describe('the digest of content', () => {
	const TOKENS = [
		'<meta name="csrf-token" content="@">',
		'<meta content="@" name="_csrf">',
		'<meta property=csp-nonce content=@>',
		'<input type="hidden" name="_token" value="@">',
		"<input value='@' name='__RequestVerificationToken'>",
		'<input type="hidden" data-csrf="true" value="@">',
	];
	const CONTENT = [
		'<meta name="description" content="How CSRF works, part @">',
		'<meta content="XSRF, part @" property="og:title">',
		"<meta name=description content='Part @: CSRF > XSS'>",
		'<meta name=keywords content=csrf,@>',
		'<input name="q" placeholder="Try CSRF or @">',
	];
	for (const html of [...TOKENS, ...CONTENT]) {
		test(`${TOKENS.includes(html) ? 'ignores' : 'follows'} ${html}`, () => {
			const [one, other] = ['1', '2'].map((value) => contentDigest(Buffer.from(html.replace('@', value))));
			assert.equal(one === other, TOKENS.includes(html));
		});
	}
});
