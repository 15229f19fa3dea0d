import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { readHeaders } from '../../cli/header-flag.ts';
import { headersForHost, hostHeadersOf } from '../../protocol/host-headers.ts';
import { readOptions } from '../../protocol/options-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'typed-files-'));
after(() => rmSync(folder, { recursive: true }));

function saved(content) {
	writeFileSync(join(folder, 'file'), content);
	return join(folder, 'file');
}

describe('an options file', () => {
	const optionsOf = (content) => readOptions([{ path: saved(content) }]);
	const clean = `sweepCap: 20000
replicas: 2
adaptive:
  rendersPerHour: 0.5
rules:
  - match: "/a/*"
    exclude: true
serving:
  tokens: ["123"]
`;
	for (const [name, content] of Object.entries({
		'CR line ends': clean.replaceAll('\n', '\r'),
		'no-break spaces': clean.replaceAll(' ', '\u00a0'),
		'zero-width spaces': clean.replaceAll(':', '\u200b:'),
		'a Markdown fence': `\`\`\`yaml\n${clean}\`\`\`\n`,
		'quoted numbers and booleans': clean.replace(/: ([\d.]+|true)$/gm, ": '$1'"),
		'yes, and a grouped number': clean.replace('true', 'Yes').replace('20000', '20_000'),
		'curly quotes and a dash': clean.replace(/"(.*)"/g, '“$1”').replace('- ', '– '),
		tabs: clean.replaceAll('  ', '\t'),
		'UTF-16': Buffer.from(`\ufeff${clean}`, 'utf16le'),
		'a comment in Windows-1252': Buffer.from(`# café\n${clean}`, 'latin1'),
		"the application's block": `harper-render-sweep:\n  package: x\n${clean.replace(/^/gm, '  ')}`,
		'an empty section': `${clean}sitemaps:\n#  - https://a.test/\n`,
	})) {
		test(`with ${name} gives the same options`, () => {
			const options = optionsOf(content);
			assert.deepEqual(options, optionsOf(clean));
			assert.deepEqual([options.sweepCap, options.serving.tokens], [20_000, ['123']]);
		});
	}

	for (const [content, cause] of [
		['hostLimits:\n  a.test:\n\tconcurrency: 1', /Tabs are not allowed as indentation at line 3/],
		['sweepCap:5', /line 1: a name needs a colon and a space/],
		['maxClaim: 5\nsweepCap = 5', /line 2: a name needs a colon/],
		['sweepCap: 1,000', /line 1: a number takes no comma/],
		['rules:\n  - match: *.pdf', /line 2: .* starts with \* needs quotes/],
		['rules:\n  - match: /\n    waitFor: #app', /line 3: .* starts with # needs quotes/],
		["sweepCap: 'many'", /sweepCap: must be a whole number/],
	]) {
		test(`${JSON.stringify(content)} names its cause`, () => assert.throws(() => optionsOf(content), cause));
	}
});

test('secret headers come from the environment or a file, and no message shows one', () => {
	process.env.RENDER_SWEEP_HEADERS = 'a.test=X-One: 1\na.test=X-Two: 2';
	const headers = readHeaders({
		headerFile: saved("\ufeff# key\r\n'a.test=X-Three: 3'\r\n"),
		header: ['a.test=X-Four: 4'],
	});
	assert.deepEqual(
		headers.map(({ value }) => value),
		['1', '2', '3', '4'],
	);
	assert.equal(process.env.RENDER_SWEEP_HEADERS, undefined);
	assert.throws(
		() => readHeaders({ headerFile: saved('\nX-Key: hunter2') }),
		/^(?!.*hunter2).*line 2: a header must be/,
	);
});

test("a sitemap's headers reach no other port, and leave https for no plain http", () => {
	const urls = ['http://a.test/', 'https://a.test/', 'https://a.test:8443/'].map((url) => new URL(url));
	const reached = (root) => urls.filter((url) => headersForHost(hostHeadersOf(root, { key: 'k' }), url).key);
	assert.deepEqual(urls.map(reached), [[urls[0], urls[1]], [urls[1]], [urls[2]]]);
});
