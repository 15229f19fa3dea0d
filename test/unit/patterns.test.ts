import assert from 'node:assert/strict';
import { test } from 'node:test';
import { keySkipper } from '../../plugin/domain/key-ranges.ts';
import { PatternIndex } from '../../plugin/domain/pattern-index.ts';
import { editedPatterns } from '../../plugin/domain/rule-edit.ts';
import { parseOptions } from '../../protocol/options.ts';
import { compilePattern, compileSpelling } from '../../protocol/patterns.ts';
import { Dice } from '../support/random.ts';
import { range } from '../support/samples.ts';

const ORIGINS = ['https://a.test', 'https://A.test:443', 'http://a.test', 'https://a.test.b', 'https://b.test:8080'];
const PIECES = ['a', 'ab', 'b', '/', '/', '-', '%61', '%2f', 'é', '%C3%A9', '?q=1', '+', '~'];

const textOf = (dice, pieces) => range(dice.between(0, 4)).reduce((text) => text + dice.pick(pieces), '');
const urlFrom = (dice) => `${dice.pick(ORIGINS)}/${textOf(dice, PIECES)}`;
const patternFrom = (dice) =>
	`${dice.pick(['', '', '*', 'https://a*', ...ORIGINS])}/${textOf(dice, [...PIECES, '*', '*'])}${dice.pick(['', '*'])}`;

test('a pattern matches a whole URL, or a path and query on any host, in any spelling', () => {
	for (const [pattern, url, isMatch] of [
		['/cart*', 'https://a.test/cart?step=2', true],
		['/cart', 'https://a.test/cart?step=2', false],
		['/cart', 'https://a.test/cart?utm_source=x#top', true],
		['/cart', 'https://a.test/en/cart', false],
		['/cart', 'https://a.test/Cart', false],
		['/a.c?', 'https://a.test/abc', false],
		['/*', 'https://a.test', true],
		['/café/*', 'https://a.test/caf%c3%a9/menu', true],
		['https://A.test', 'https://a.test:443/', true],
		['https://a.test/*', 'https://a.test.b/', false],
		['*.pdf', 'https://a.test/a.pdf', true],
	]) {
		assert.equal(compilePattern(pattern)(url), isMatch, `${pattern} on ${url}`);
	}
});

test('wildcards agree with a regular expression, and never backtrack', () => {
	const dice = new Dice(1);
	for (const _ of range(5000)) {
		const [pattern, text] = [textOf(dice, ['a', 'b', 'ab', '*']), textOf(dice, ['a', 'b', 'ab'])];
		const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text);
		assert.equal(compileSpelling(pattern)(text), expected, `${pattern} on ${text}`);
	}
	// A matcher that backtracks would never finish this.
	assert.equal(compilePattern(`/${'a*'.repeat(900)}b*`)(`https://a.test/${'a'.repeat(1800)}`), false);
});

test('the index finds the first pattern that matches', () => {
	const dice = new Dice(2);
	for (const _ of range(40)) {
		const items = range(30).map(() => ({ match: patternFrom(dice) }));
		const [index, tests] = [new PatternIndex(items), items.map(({ match }) => compilePattern(match))];
		for (const url of range(40).map(() => urlFrom(dice))) {
			assert.equal(index.first(url), items[tests.findIndex((matches) => matches(url))], url);
		}
	}
});

test('a scan skips no key that matches, and most of those that cannot', () => {
	const dice = new Dice(3);
	const urls = range(300).map(() => urlFrom(dice));
	for (const pattern of range(150).map(() => patternFrom(dice))) {
		const matching = urls.filter(compilePattern(pattern)).map((url) => `${url}|desktop`);
		const skipFrom = keySkipper([pattern]);
		for (const key of urls.map((url) => `${url}|desktop`)) {
			const next = skipFrom(key);
			assert.ok(next >= key && !matching.some((match) => match > key && match <= next), `${pattern} after ${key}`);
		}
	}
	const skipFrom = keySkipper(['/shop/*']);
	assert.equal(skipFrom('https://a.test/blog/1|desktop'), 'https://a.test/s');
	assert.equal(skipFrom('https://a.test/tags/1|desktop'), 'https://a.test0');
});

test('an edit concerns only the rules between those that kept their places', () => {
	const [a, b, c] = ['/a', '/b', '/c'].map((match) => ({ match }));
	const between = (before, rules) => editedPatterns({ earlier: [before], rules });
	assert.deepEqual(between([a, b, c], [a, { ...b, interval: 1000 }, c]), ['/b']);
	assert.deepEqual(between([a, c], [a, b, c]), ['/b']);
	assert.deepEqual(between([a, b, c], [b, a, c]), ['/a', '/b']);
	assert.deepEqual(between([a, a], [a]), ['/a']);
});

test('a bad rule is refused with its place and cause', () => {
	for (const [rules, cause] of [
		[[{ match: 'products/*' }], /rules\[0\]\.match: .* can match no URL/],
		[[{ match: '/a' }, { match: '/b', intervall: '1h' }], /rules\[1\].*nearest known key is "interval"/],
		[[{ match: '/a', minInterval: '2d', maxInterval: '1d' }], /minInterval: is longer than maxInterval/],
		[range(1001).map(() => ({ match: '/a' })), /more than 1000 rules/],
	]) {
		assert.throws(() => parseOptions({ rules }), cause);
	}
});
