import assert from 'node:assert/strict';
import { beforeEach, describe, test } from 'node:test';
import { parseOptions } from '../../protocol/options.ts';
import { sitemapTarget } from '../../plugin/sitemaps/target.ts';
import { readSitemapOutcomes, SitemapRefresher } from '../../plugin/sitemaps/refresher.ts';
import { Importer } from '../../importer/importer.ts';
import { Walk } from '../../importer/walk.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, MIDNIGHT, MINUTE, nameOf, range, urlOf } from '../support/samples.ts';
import { indexOf, redirectTo, urlset, useSite } from '../support/sitemaps.ts';

const namesIn = (rig) => [...rig.store.rows.keys()].map((key) => nameOf({ key })).toSorted();
const TEN = range(10).map(String);

describe('lastmod', () => {
	async function rendered() {
		const rig = await Rig.start({ maxAttempts: 1 });
		await rig.schedule('page', { interval: DAY, nextRenderTime: MIDNIGHT });
		await rig.drain();
		await rig.advance(2 * HOUR);
		return rig;
	}

	test('makes a page due once, only if it is after the last render and not in the future', async () => {
		const rig = await rendered();
		for (const lastModified of [MIDNIGHT - 1, MIDNIGHT, MIDNIGHT + 3 * HOUR]) {
			assert.equal((await rig.schedule('page', { lastModified })).unchanged, 1);
		}
		const changed = { lastModified: MIDNIGHT + HOUR };
		assert.equal((await rig.schedule('page', changed)).updated, 1);
		await rig.advance(MINUTE);
		assert.equal((await rig.schedule('page', changed)).unchanged, 1);
		assert.deepEqual(await rig.drain(), ['page']);
		assert.equal((await rig.schedule('page', changed)).unchanged, 1);
		assert.equal(rig.row('page').nextRenderTime, MIDNIGHT + DAY);
	});

	test('does not start over attempts that were given up', async () => {
		const rig = await rendered();
		await rig.schedule('page', { lastModified: MIDNIGHT + HOUR });
		await rig.settle();
		assert.deepEqual(await rig.report(rig.claim(), { outcome: 'error' }), ['accepted']);
		assert.equal((await rig.schedule('page', { lastModified: MIDNIGHT + HOUR })).unchanged, 1);
	});

	test('takes an adopted row as rendered one interval before it is due', async () => {
		const rig = await Rig.start();
		rig.put('page', -HOUR, { effectiveInterval: DAY });
		assert.equal((await rig.schedule('page', { lastModified: MIDNIGHT - DAY })).unchanged, 1);
		assert.equal((await rig.schedule('page', { lastModified: MIDNIGHT - HOUR })).updated, 1);
	});
});

describe('sources on a site', () => {
	const site = useSite();
	const otherSite = useSite();
	beforeEach(() => {
		for (const each of [site, otherSite]) Object.assign(each, { files: {}, answers: [] });
	});

	async function importAll(rig, paths, { isForced = false } = {}) {
		const importer = new Importer(sitemapTarget(rig.context, rig.stop.signal), {});
		for (const path of paths) await importer.read(new Walk(new URL(path, site.url), { allowHosts: [] }), path);
		await importer.prune(isForced);
		return importer.report;
	}

	test('a prune takes a fifth and no more, however many pages are new', async () => {
		const rig = await Rig.start();
		await rig.schedule('by-hand');
		site.files['/a'] = urlset(TEN);
		await importAll(rig, ['/a']);
		site.files['/a'] = urlset(TEN.slice(2));
		assert.equal((await importAll(rig, ['/a'])).removed, 2);
		site.files['/a'] = urlset([...TEN.slice(4), ...range(50).map((n) => `new-${n}`)]);
		assert.match((await importAll(rig, ['/a'])).pruneRefused, /dropped 2 of its 8 rows/);
		site.files['/a'] = urlset([]);
		assert.equal((await importAll(rig, ['/a'], { isForced: true })).removed, 58);
		assert.deepEqual(namesIn(rig), ['by-hand']);
	});

	test('neither the destinations of redirects nor excluded pages count as dropped', async () => {
		const rig = await Rig.start();
		site.files['/a'] = urlset(TEN);
		await importAll(rig, ['/a']);
		for (const job of rig.claim(5)) {
			await rig.report(job, { outcome: 'redirected', statusCode: 301, redirectedTo: `to-${nameOf(job)}` });
		}
		const listedToo = namesIn(rig).at(-1);
		rig.setOptions({ rules: [{ match: '/to-*' }, { match: '*', exclude: true }] });
		site.files['/a'] = urlset([...TEN, listedToo, ...range(50).map((n) => `new-${n}`)]);
		const { excluded, removed, pruneRefused } = await importAll(rig, ['/a']);
		assert.deepEqual([excluded, removed, pruneRefused, namesIn(rig)], [60, 4, undefined, [...TEN, listedToo]]);
		site.files['/a'] = urlset(TEN.slice(2));
		assert.match((await importAll(rig, ['/a'])).pruneRefused, /dropped 3 of its 11 rows/);
	});

	test('a page stays while any source lists it, and counts once', async () => {
		const rig = await Rig.start();
		site.files = { '/a': urlset(['both', 'moving']), '/b': urlset(['both']) };
		const { found, created, unchanged } = await importAll(rig, ['/a', '/b']);
		assert.deepEqual([found, created, unchanged], [2, 2, 0]);
		site.files = { '/a': urlset([]), '/b': urlset(['both', 'moving']) };
		assert.equal((await importAll(rig, ['/a', '/b'], { isForced: true })).removed, 0);
		site.files['/b'] = urlset(['moving']);
		await importAll(rig, ['/b'], { isForced: true });
		assert.deepEqual(namesIn(rig), ['moving']);
	});

	test('a bad cell, a garbled line or a broken download prunes nothing', async () => {
		const rig = await Rig.start();
		site.files['/a'] = urlset(['one', 'two']);
		await importAll(rig, ['/a']);
		for (const damaged of [
			`url,interval\n${urlOf('one')},1h\n${urlOf('two')},often`,
			`{"url":"${urlOf('one')}"}\n{"url":"https://a.te`,
			(response) =>
				response.writeHead(200, { 'content-length': 999 }).write(`${urlOf('one')}\n`, () => response.destroy()),
			'Service unavailable',
		]) {
			site.files['/a'] = damaged;
			assert.ok((await importAll(rig, ['/a'], { isForced: true })).rejectedCount > 0);
			assert.deepEqual(namesIn(rig), ['one', 'two']);
		}
	});

	test('an index may list itself, but not nest or redirect without end, nor name a file', async () => {
		const rig = await Rig.start();
		site.files = { '/self': indexOf(['/self', '/a', '/a']), '/a': urlset(['a']), '/loop': redirectTo('/loop') };
		site.files['/local'] = indexOf([new URL('../../package.json', import.meta.url)]);
		for (const n of range(9)) site.files[`/${n}`] = indexOf([`/${n + 1}`]);
		assert.equal((await importAll(rig, ['/self'])).partial, false);
		assert.match((await importAll(rig, ['/0'])).rejected[0].reason, /deeper than the limit of 5/);
		assert.match((await importAll(rig, ['/loop'])).rejected[0].reason, /redirects more than the limit/);
		assert.match((await importAll(rig, ['/local'])).rejected[0].reason, /not an http or https URL/);
	});

	async function refreshing(settings) {
		const rig = await Rig.start({ sitemaps: [{ url: `${site.url}/index`, ...settings }] });
		/** A new refresher each time, as after a restart or on another node. */
		rig.refreshAfter = async (waitMs) => {
			rig.clock.advance(waitMs);
			site.answers.length = 0;
			const refresher = new SitemapRefresher(rig.context, rig.stop.signal);
			await refresher.pass();
			await refresher.whenIdle();
			return (await readSitemapOutcomes(rig.options, rig.store))[0];
		};
		return rig;
	}

	test('a refresh waits for its time, and asks each file whether it has changed', async () => {
		site.files = { '/index': indexOf(['/a', '/b']), '/a': urlset(['a']), '/b': urlset(['b']) };
		const rig = await refreshing();
		assert.equal((await rig.refreshAfter(0)).created, 2);
		await rig.refreshAfter(HOUR - 1);
		assert.deepEqual(site.answers, []);
		assert.equal((await rig.refreshAfter(1)).outcome, 'unchanged');
		site.files['/b'] = urlset(['b', 'c']);
		const { outcome, found, created } = await rig.refreshAfter(HOUR);
		assert.deepEqual([outcome, found, created], ['imported', 2, 1]);
		rig.setOptions({ deviceTypes: ['desktop', 'mobile'] });
		assert.equal((await rig.refreshAfter(0)).created, 3);
	});

	test('a sitemap that has not changed is read again once an exclusion is lifted', async () => {
		site.files = { '/index': urlset(['cart', 'page']) };
		const rig = await refreshing();
		rig.setOptions({ rules: [{ match: '/cart', exclude: true }] });
		assert.deepEqual([(await rig.refreshAfter(0)).excluded, namesIn(rig)], [1, ['page']]);
		rig.setOptions({ rules: [] });
		assert.deepEqual([(await rig.refreshAfter(0)).created, namesIn(rig)], [1, ['cart', 'page']]);
	});

	test('a refresh prunes only with the whole listing in hand, and makes up for a prune that it missed', async () => {
		site.files = { '/index': indexOf(['/a', '/b']), '/a': urlset(TEN), '/b': urlset(['b', 'gone']) };
		const rig = await refreshing({ prune: true });
		await rig.refreshAfter(0);
		site.files['/b'] = urlset(['b']);
		assert.equal((await rig.refreshAfter(HOUR)).removed, 1);
		assert.deepEqual([(await rig.refreshAfter(HOUR)).outcome, namesIn(rig)], ['unchanged', [...TEN, 'b']]);
		Object.assign(site.files, { '/a': urlset(TEN.slice(1)), '/b': 503 });
		const { outcome, error, removed, succeededAt } = await rig.refreshAfter(HOUR);
		assert.deepEqual([outcome, removed, succeededAt], ['partial', 0, MIDNIGHT + 2 * HOUR]);
		assert.equal(error, `${site.url}/b: answered 503 Service Unavailable`);
		site.files['/b'] = urlset(['b']);
		assert.equal((await rig.refreshAfter(5 * MINUTE)).removed, 1);
	});

	test('a file whose rows could not be stored is read again', async () => {
		site.files['/index'] = urlset(['a']);
		const rig = await refreshing();
		rig.store.hooks.pause = async (step) => assert.notEqual(step, 'before commit', 'disk full');
		assert.match((await rig.refreshAfter(0)).error, /could not be stored: disk full/);
		rig.store.hooks.pause = async () => {};
		assert.equal((await rig.refreshAfter(HOUR)).created, 1);
	});

	test('a refresh follows no child or redirect to another host unless told to', async () => {
		site.files = { '/index': indexOf([`${otherSite.url}/a`, '/b']), '/b': redirectTo(`${otherSite.url}/b`) };
		otherSite.files = { '/a': urlset(['a']), '/b': urlset(['b']) };
		const rig = await refreshing();
		const { rejected } = await rig.refreshAfter(0);
		assert.equal(rejected.filter(({ reason }) => /on another host/.test(reason)).length, 2);
		assert.deepEqual(otherSite.answers, []);
		rig.setOptions({ sitemaps: [{ url: `${site.url}/index`, allowHosts: ['127.0.0.1'] }] });
		assert.equal((await rig.refreshAfter(0)).created, 2);
	});

	test('a site can say no more than a sitemap can', async () => {
		site.files['/index'] = JSON.stringify({ url: urlOf('a'), interval: '1s', state: { requestedAt: 1 } });
		const rig = await refreshing();
		await rig.refreshAfter(0);
		assert.deepEqual([rig.row('a').effectiveInterval, rig.row('a').requestedAt], [HOUR, null]);
	});
});

for (const [sitemaps, message] of [
	[['a.test/sitemap.xml'], /sitemaps\[0\].url: must be an http or https URL/],
	[['https://me:secret@a.test/'], /must hold no credentials/],
	[['https://a.test/s', 'https://A.test/s'], /lists a URL twice/],
	[[{ url: 'https://a.test/', refresh: '1h', prune: true }], /unknown key "refresh"/],
]) {
	test(`sitemaps: ${JSON.stringify(sitemaps)} is refused`, () =>
		assert.throws(() => parseOptions({ sitemaps }), message));
}
