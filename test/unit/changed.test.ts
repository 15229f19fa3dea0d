import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MAX_ENTRIES_PER_URL } from '../../plugin/changes/input-index.ts';
import { countPages } from '../../plugin/pages/count-pages.ts';
import { remove, renderNow } from '../../plugin/schedule/schedule.ts';
import { changedRequest } from '../../protocol/changed.ts';
import { describeIssues } from '../../protocol/fields.ts';
import { DAY, HOUR, keyOf, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { apiOf, BUNDLE, recordOf, SAME, Shop, usual } from '../support/shop.ts';

const MANY = range(MAX_ENTRIES_PER_URL + 20).map(String);

describe('a changed input', () => {
	test('has its pages checked with no older answer, and no other; they keep their slots', async () => {
		const shop = await Shop.start(['4', '42', '420']);
		const slot = shop.rig.row('42').nextRenderTime;
		const { at, unknown } = await shop.change(apiOf(42));
		const [job, ...others] = await shop.jobs();
		assert.deepEqual([nameOf(job), others, unknown, job.check.record], ['42', [], 0, usual('42').record]);
		assert.ok(job.check.maxAgeMs <= shop.rig.clock.now() - at);
		await shop.rig.report(job, SAME);
		assert.equal(shop.rig.row('42').nextRenderTime, slot);
		await shop.rig.advance(HOUR);
		assert.deepEqual(new Set((await shop.jobs()).map(({ check }) => check.maxAgeMs)), new Set([undefined]));
	});

	const LONG = `https://api.test/graphql?query=${'a'.repeat(1900)}`;
	const INPUTS = {
		plain: apiOf(1),
		query: 'https://api.test/search?q=tea&page=2',
		busted: 'https://api.test/stock?id=7&t=',
		other: 'https://api.test/stock?id=70',
		star: 'https://db.test/rest/items?select=*&id=eq.5',
		accent: 'https://api.test/caf%C3%A9',
		long: `${LONG}1`,
		longer: `${LONG}2`,
	};
	const NAMED = [
		['HTTPS://API.test:443/products/%31#top', ['plain']],
		['https://user:secret@api.test/products/1?access_token=secret', ['plain']],
		['https://api.test/products/1?as=eyJhbGciOiJI.eyJzdWIiOiIx.secret', ['plain']],
		['https://api.test/search?page=2&q=tea', ['query']],
		['https://api.test/search?q=coffee&page=2', []],
		['https://api.test/stock', ['busted', 'other']],
		['https://api.test/stock?id=7', ['busted']],
		['https://api.test/stock?_=123&id=7', ['busted']],
		['https://api.test/stock?id=7&requestId=xp8AUr2SqkL', ['busted']],
		[`https://api.test/stock?id=7&t=${Date.UTC(2030, 0, 1)}`, ['busted']],
		['https://db.test/rest/items?id=eq.5&select=*', ['star']],
		[' https://api.test/café ', ['accent']],
		[`${LONG}1`, ['long']],
		['https://api.test/graphql', ['long', 'longer']],
		['https://api.test/s*', ['busted', 'other', 'query']],
		['https://api.test/search?q=tea&*', ['query']],
		['/stock', ['busted', 'other']],
		['*/items*', ['star']],
		['https://api.test/products', []],
		[urlOf('plain'), ['plain']],
		['/lon*', ['long', 'longer']],
	];
	test('is found by any spelling, by a pattern, and as the URL of a page', async () => {
		const shop = await Shop.start(Object.keys(INPUTS), (name) => ({ record: recordOf(INPUTS[name]) }));
		for (const [input, names] of NAMED) assert.deepEqual(await shop.dueAfter(input), names, input);
		assert.doesNotMatch(JSON.stringify([...shop.store.changesById]), /secret/);
		assert.ok([...shop.store.inputEntriesById.keys()].every((key) => Buffer.byteLength(key) < 1978));
	});

	test('finds a page by its own URL, however its row spells that', async () => {
		const names = ['list?b=2&a=1', 'list?a=1&key=tea', 'app#!route', 'list?a=2'];
		const shop = await Shop.start(names, () => ({ record: recordOf() }));
		assert.deepEqual(await shop.dueAfter(urlOf('list?a=1&b=2')), [names[0]]);
		assert.deepEqual(await shop.dueAfter(urlOf('list?a=1&key=tea')), [names[1]]);
		assert.deepEqual(await shop.dueAfter(urlOf('app')), [names[2]]);
	});

	test('leaves alone a page that no longer has it, and finds one that has gained it', async () => {
		const shop = await Shop.start(['a']);
		await shop.rig.advance(HOUR);
		await shop.render(await shop.jobs(), () => usual('b'));
		assert.deepEqual([await shop.dueAfter(apiOf('a')), await shop.dueAfter(apiOf('b'))], [[], ['a']]);
	});

	test('finds pages that cannot be checked, or never are, and counts those whose inputs are not known', async () => {
		const results = {
			stream: { uncheckable: 'stream', inputUrls: [apiOf(1)] },
			always: { record: recordOf(apiOf(1)) },
			cut: { uncheckable: 'too-large', inputUrls: range(300).map(apiOf) },
			released: { uncheckable: 'credential' },
			stock: {},
		};
		const rules = [{ match: '/always', maxRenderAge: 0 }];
		const shop = await Shop.start(Object.keys(results), (name) => results[name], { rules });
		assert.equal((await shop.change(apiOf(1))).unknown, 3);
		const jobs = await shop.jobs();
		assert.deepEqual(jobs.map(nameOf).toSorted(), ['always', 'cut', 'stream']);
		assert.ok(jobs.every(({ check }) => check.record === undefined && check.maxAgeMs >= 0));
	});

	test('finds a page that failed its verification', async () => {
		const shop = await Shop.start(['a']);
		await shop.rig.advance(HOUR);
		await shop.render(await shop.jobs(), () => ({ ...usual('a'), inputsUnchanged: true, content: Buffer.from('new') }));
		for (const input of [apiOf('a'), apiOf('b')]) {
			assert.equal(shop.store.pagesByKey.get(keyOf('a')).head.uncheckable, 'failed-verification');
			assert.equal((await shop.change(input)).unknown, 0);
			const [job] = await shop.jobs();
			assert.deepEqual(Object.keys(job.check), ['maxAgeMs']);
			await shop.render(job, () => usual('b'));
		}
	});

	test('brings back a page that had become a 404', async () => {
		const shop = await Shop.start(['a']);
		await shop.change(apiOf('a'));
		await shop.rig.report(await shop.jobs(), { outcome: 'non-indexable', statusCode: 404 });
		assert.equal(shop.store.pagesByKey.size, 0);
		assert.deepEqual(await shop.dueAfter(apiOf('a')), ['a']);
	});

	test('has a page with no row checked once, and brings back none that was removed', async () => {
		const shop = await Shop.start(['removed'], () => usual(1));
		await remove(shop.rig.context, [{ url: urlOf('removed'), deviceType: 'desktop' }]);
		await renderNow(shop.rig.context, [{ url: urlOf('once'), deviceType: 'desktop' }]);
		await shop.render(await shop.jobs(), () => usual(1));
		for (const input of [apiOf(1), urlOf('once')]) assert.deepEqual(await shop.dueAfter(input), ['once']);
		assert.equal(shop.store.rows.size, 0);
	});

	for (const [what, names] of [
		['a few', ['0', '1', '2', '3']],
		['many', MANY],
	]) {
		test(`of ${what} pages has each checked once, the most wanted first`, async () => {
			const shop = await Shop.start(names, usual, { hostLimits: { 'a.test': { concurrency: 1000 } } });
			const now = shop.rig.clock.now();
			const wanted = [names.at(-1), '1', '2'];
			const hitsOf = (name, rank) => [keyOf(name), { hits: 3 - rank, firstHitAt: now, lastHitAt: now }];
			await shop.store.hits.write(wanted.map(hitsOf));
			await shop.change(BUNDLE);
			const checked = await shop.check();
			assert.deepEqual([checked.slice(0, 3), checked.toSorted()], [wanted, names.toSorted()]);
			await shop.apply();
			assert.deepEqual(await shop.check(), []);
		});
	}

	test('keeps to the limit of the host', async () => {
		const shop = await Shop.start(['a', 'b', 'c']);
		shop.rig.setOptions({ hostLimits: { 'a.test': { concurrency: 2 } } });
		await shop.change(BUNDLE);
		assert.deepEqual([(await shop.jobs()).length, await shop.jobs()], [2, []]);
	});

	test('is refused while checks are off, and so is a bad list', async () => {
		const shop = await Shop.start([], usual, { maxRenderAge: 0 });
		await assert.rejects(shop.post(BUNDLE), { status: 409, message: /set maxRenderAge/ });
		for (const [inputs, cause] of [
			[undefined, /inputs: must be a list/],
			[BUNDLE, /inputs: must be a list/],
			[[], /at least one/],
			[[BUNDLE, 'api.test/1'], /inputs\[1\]: "api.test\/1" can match no URL/],
			[['https://'], /is not a valid URL/],
			[[42], /must be a pattern/],
			[range(1001).map(apiOf), /limit of 1000/],
		]) {
			assert.match(describeIssues(changedRequest.safeParse({ inputs }).error), cause);
		}
	});
});

describe('a check that is owed', () => {
	async function startWithJob(history) {
		const shop = await Shop.start(['a']);
		await shop.change(apiOf('a'));
		return [shop, ...(await shop.jobs(history))];
	}

	test('is a full render for a worker that may keep older answers', async () => {
		const [shop, job] = await startWithJob(false);
		assert.equal(job.check.record, undefined);
		await shop.render(job);
		assert.deepEqual(await shop.check(), []);
	});

	test('is not settled by an "unchanged" that may rest on an older answer, which cannot loop', async () => {
		const [shop, job] = await startWithJob();
		await shop.rig.report(job, { outcome: 'unchanged' });
		const [second] = await shop.jobs();
		assert.equal(second.check.record, undefined);
		await shop.rig.report(second, { outcome: 'unchanged' });
		assert.match(shop.rig.row('a').lastError, /needs a full render/);
		assert.deepEqual(await shop.jobs(), []);
	});

	test('outlasts failures, and waits for the next slot once the attempts are used up', async () => {
		let [shop, job] = await startWithJob();
		for (const _attempt of range(3)) {
			assert.ok(job.check.maxAgeMs >= 0);
			await shop.rig.report(job, { outcome: 'error' });
			await shop.rig.advance(2 * MINUTE);
			[job] = await shop.jobs();
		}
		assert.equal(job, undefined);
		await shop.rig.advance(HOUR);
		assert.ok((await shop.jobs())[0].check.maxAgeMs > HOUR);
	});

	for (const [what, end] of Object.entries({
		check: (shop, job) => shop.rig.report(job, SAME),
		render: (shop, job) => shop.render(job),
		'late check': async (shop, job) => (await shop.rig.advance(11 * MINUTE), shop.rig.report(job, SAME)),
	})) {
		for (const isGrantedFirst of [true, false]) {
			test(`follows a ${what} that was granted ${isGrantedFirst ? 'before the change' : 'before its mark'}`, async () => {
				const shop = await Shop.start(['a']);
				await shop.rig.advance(HOUR);
				if (!isGrantedFirst) await shop.post(apiOf('a'));
				shop.rig.clock.advance(5);
				const [job] = await shop.jobs();
				shop.rig.clock.advance(5);
				if (isGrantedFirst) await shop.post(apiOf('a'));
				else await shop.restart().then(() => shop.rig.settle());
				await shop.apply();
				await end(shop, job);
				await shop.rig.advance(MINUTE);
				assert.deepEqual([await shop.check(), await shop.check()], [['a'], []]);
			});
		}
	}

	test('follows a job that was granted while a second mark was being committed', async () => {
		const shop = await Shop.start(['a']);
		await shop.change(apiOf('a'));
		const gate = shop.rig.holdAt('before commit');
		const changing = shop.change(apiOf('a'));
		await gate.reached;
		shop.rig.clock.advance(1);
		const jobs = await shop.jobs();
		gate.open();
		await changing;
		await shop.rig.report(jobs, SAME);
		await shop.rig.advance(1);
		assert.deepEqual([jobs.length, await shop.check(), await shop.check()], [1, ['a'], []]);
	});

	test('follows a render that brings the input only after the change was applied', async () => {
		const shop = await Shop.start([]);
		for (const name of ['a', 'b']) shop.rig.put(name, 0);
		await renderNow(shop.rig.context, [{ url: urlOf('once'), deviceType: 'desktop' }]);
		await shop.rig.advance(1);
		const jobs = await shop.jobs();
		await shop.change(apiOf('a'), apiOf('once'));
		await shop.render(jobs);
		await shop.rig.advance(1);
		assert.deepEqual([(await shop.check()).toSorted(), await shop.check()], [['a', 'once'], []]);
	});

	test('follows such a render when its row was not committed at the first try', async () => {
		const shop = await Shop.start([]);
		shop.rig.put('a', 0);
		await shop.rig.advance(1);
		const jobs = await shop.jobs();
		await shop.change(apiOf('a'));
		shop.store.hooks.pause = async (step) => assert.notEqual(step, 'before commit');
		await assert.rejects(shop.render(jobs));
		shop.store.hooks.pause = async () => {};
		await shop.render(jobs);
		await shop.rig.advance(1);
		assert.deepEqual(await shop.check(), ['a']);
	});

	test('follows a first render just after the change of a script, which its worker may have kept, but not of data', async () => {
		const shop = await Shop.start([]);
		for (const name of ['script', 'data']) shop.rig.put(name, MINUTE);
		await shop.change(BUNDLE, apiOf('data'));
		await shop.render(await shop.jobs(), (name) => ({ record: recordOf(name === 'data' ? apiOf(name) : BUNDLE) }));
		await shop.rig.advance(1);
		assert.deepEqual(await shop.check(), ['script']);
	});
});

describe('the index of inputs', () => {
	test('is not touched by a check or by a render of the same inputs, and an unused URL costs no walk', async () => {
		const shop = await Shop.start(['a', 'b']);
		const counters = ['read', 'write'].map((method) => shop.count('inputIndex', method));
		await shop.rig.advance(HOUR);
		const [checked, rendered] = await shop.jobs();
		await shop.rig.report(checked, SAME);
		await shop.render(rendered, (name) => ({ ...usual(name), content: Buffer.from('new') }));
		await shop.post(apiOf('unused'));
		counters.push(shop.count('pages', 'read'));
		await shop.apply();
		assert.deepEqual(
			counters.map(({ calls }) => calls),
			[0, 0, 0],
		);
	});

	test('finds the records of an earlier release at once, and then without a walk', async () => {
		const shop = await Shop.start(range(120).map(String));
		shop.store.inputEntriesById.clear();
		shop.store.checkpointsByName.clear();
		await shop.restart();
		assert.deepEqual(await shop.dueAfter(apiOf(99)), ['99']);
		await shop.rig.passes.inputIndex();
		await shop.restart();
		await shop.index();
		await shop.post(apiOf(98));
		const reads = shop.count('pages', 'read');
		await shop.apply();
		assert.deepEqual([reads.calls, await shop.check()], [1, ['98']]);
	});

	test('lists only so many pages for one URL, and forgets what no page has any more', async () => {
		const shop = await Shop.start(MANY);
		assert.ok(shop.store.inputEntriesById.size <= MANY.length + MAX_ENTRIES_PER_URL + 1);
		const [kept, ...removed] = MANY.toReversed();
		await remove(
			shop.rig.context,
			removed.map((name) => ({ url: urlOf(name), deviceType: 'desktop' })),
		);
		const urlsAfterAWeek = async () => {
			await shop.rig.advance(8 * DAY);
			await shop.index();
			return [...shop.store.inputEntriesById.values()].map(({ url }) => url).toSorted();
		};
		assert.deepEqual(await urlsAfterAWeek(), [BUNDLE, apiOf(kept)]);
		await shop.render(await shop.jobs(), () => ({ record: recordOf(apiOf('new')) }));
		assert.deepEqual(await urlsAfterAWeek(), [apiOf('new')]);
	});

	test('on a large site, leaves the count of unknown pages to the background', async () => {
		const shop = await Shop.start(['a'], () => ({}));
		for (const name of range(1500)) shop.store.pagesByKey.set(keyOf(name), shop.store.pagesByKey.get(keyOf('a')));
		assert.ok((await shop.post(BUNDLE)).unknown > 0);
		await countPages(shop.rig.context);
		await shop.restart();
		const reads = shop.count('pages', 'read');
		assert.deepEqual([(await shop.post(BUNDLE)).unknown, reads.calls], [1501, 0]);
	});
});

describe('a change', () => {
	test('that a crash or a failed write cuts short is applied afterwards, and once', async () => {
		const shop = await Shop.start(['a', 'b']);
		await shop.post(apiOf('a'));
		await shop.restart();
		await shop.index();
		shop.store.hooks.pause = async (step) => assert.notEqual(step, 'checkpoints');
		await assert.rejects(shop.apply());
		shop.store.hooks.pause = async () => {};
		await shop.rig.advance(SECOND);
		assert.deepEqual(await shop.check(), ['a']);
		await shop.apply();
		await shop.restart();
		await shop.apply();
		assert.deepEqual(await shop.check(), []);
	});

	test('counts even if the node that took it has a slow clock', async () => {
		const shop = await Shop.start(['a']);
		assert.deepEqual(await shop.dueAfter(apiOf('a')), ['a']);
		shop.rig.clock.wall -= MINUTE;
		await shop.post(apiOf('a'));
		shop.rig.clock.wall += MINUTE;
		shop.rig.clock.advance(5 * SECOND);
		await shop.apply();
		assert.deepEqual(await shop.check(), ['a']);
	});

	test('is kept until it is applied, and a render that outlasts it is still followed by a check', async () => {
		const shop = await Shop.start([], usual, { leaseTime: '2h' });
		shop.rig.put('slow', 0);
		await shop.rig.advance(1);
		const jobs = await shop.jobs();
		for (const name of ['slow', 'other', 'last']) await shop.post(apiOf(name)).then(() => shop.rig.advance(1));
		await shop.rig.advance(20 * MINUTE);
		const keptAfterCleanup = async () => {
			await shop.rig.passes.changeCleanup();
			const receipts = [...shop.store.checkpointsByName.keys()].filter((name) => name.startsWith('change '));
			return [shop.store.changesById.size, receipts.length];
		};
		assert.deepEqual(await keptAfterCleanup(), [3, 0]);
		await shop.apply();
		assert.deepEqual(await keptAfterCleanup(), [1, 1]);
		await shop.render(jobs);
		await shop.rig.advance(1);
		assert.deepEqual(await shop.check(), ['slow']);
	});
});
