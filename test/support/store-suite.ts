/**
 * The behaviour that every implementation of plugin/ports/store.ts must have. This file is also run inside Harper, as
 * JavaScript, so it has no types and imports only Node's modules.
 */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Far ahead, so that a plugin running beside the suite leaves these rows alone. */
const T = Date.UTC(2200, 0, 1);
const BOTTOM = { time: -Infinity };

const keyOf = (name) => `https://a.test/${name}|desktop`;
const nameOf = (key) => key.slice('https://a.test/'.length, -'|desktop'.length);
const numbered = (count) => Array.from({ length: count }, (_, index) => String(index).padStart(4, '0'));

/** Takes times after T by name. Null deletes. */
function put({ schedule }, times, fields = {}) {
	const entries = Object.entries(times);
	return schedule.update(
		entries.map(([name]) => keyOf(name)),
		(_, index) => {
			const [name, time] = entries[index];
			return time === null ? null : { cacheKey: keyOf(name), nextRenderTime: T + time, ...fields };
		},
	);
}

async function collect(pages) {
	const collected = [];
	for await (const page of pages) collected.push(page);
	return collected;
}

function scanPages({ schedule }, scan) {
	return collect(schedule.scanIndex({ after: BOTTOM, horizon: Infinity, limit: Infinity, pageSize: 2, ...scan }));
}

async function scanNames(store, scan) {
	return (await scanPages(store, scan)).flat().map(({ key }) => nameOf(key));
}

async function timesOf({ schedule }, names) {
	return (await schedule.read(names.map(keyOf))).map((row) => row && Number(row.nextRenderTime) - T);
}

async function follow({ schedule }) {
	const events = [];
	const subscription = await schedule.subscribe({
		onChange: (key, row) => events.push({ name: nameOf(key), row }),
		onBroken: () => {},
	});
	const heard = async (name, isWanted = () => true) => {
		const matches = (event) => event.name === name && isWanted(event);
		for (const deadline = Date.now() + 20_000; !events.some(matches); await sleep(5)) {
			assert.ok(Date.now() < deadline, `no such event came for ${name}`);
		}
		return events.findLast(matches);
	};
	return { events, heard, close: () => subscription.close() };
}

const CASES = {
	async 'an empty table gives no pages and no rows'(store) {
		assert.deepEqual(await scanPages(store), []);
		assert.deepEqual(await collect(store.schedule.scanRows(10)), []);
		assert.deepEqual(await timesOf(store, ['a']), [undefined]);
	},

	async 'the index is in order of time, then of the bytes of the key'(store) {
		await put(store, { late: 30, '😀': 20, '\uffee': 20, é: 20, b: 20, B: 20, early: 10 });
		assert.deepEqual(await scanNames(store), ['early', 'B', 'b', 'é', '\uffee', '😀', 'late']);
		assert.deepEqual((await scanPages(store))[0][0], { time: T + 10, key: keyOf('early') });
	},

	async 'a scan ends with the first entry past the horizon, at any page size'(store) {
		await put(store, { a: 1, b: 2, c: 2, d: 3, e: 3, f: 4 });
		for (const pageSize of [1, 2, 3, 4, 100]) {
			assert.deepEqual(await scanNames(store, { horizon: T + 2, pageSize }), ['a', 'b', 'c', 'd']);
			assert.deepEqual(await scanNames(store, { horizon: T, pageSize }), ['a']);
		}
	},

	async 'a scan keeps to its limit and its page size'(store) {
		await put(store, { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 });
		const sizes = async (scan) => (await scanPages(store, scan)).map((page) => page.length);
		assert.deepEqual(await sizes({ limit: 5 }), [2, 2, 1]);
		assert.deepEqual(await sizes({ limit: 6, pageSize: 3 }), [3, 3]);
		assert.deepEqual(await sizes({ limit: 1, pageSize: 100 }), [1]);
	},

	async 'a position without a key is after every entry of its time'(store) {
		await put(store, { a: 1, b: 2, '😀': 2, d: 3 });
		assert.deepEqual(await scanNames(store, { after: { time: T + 2 } }), ['d']);
		assert.deepEqual(await scanNames(store, { after: { time: T + 3 } }), []);
	},

	async 'a scan resumes inside a tie, even after an entry that is gone'(store) {
		const names = numbered(50);
		await put(store, { ...Object.fromEntries(names.map((name) => [name, 1])), z: 2 });
		const seen = [];
		for (let after = BOTTOM; ;) {
			const entries = (await scanPages(store, { after, limit: 7, pageSize: 3 })).flat();
			if (entries.length === 0) break;
			seen.push(...entries.map(({ key }) => nameOf(key)));
			after = entries.at(-1);
			if (seen.length % 2 === 0) await put(store, { [seen.at(-1)]: null });
		}
		assert.deepEqual(seen, [...names, 'z']);
	},

	async 'a rewrite moves the index entry, and a delete removes it'(store) {
		await put(store, { a: 1, b: 2, c: 3 });
		await put(store, { a: 4, b: null, c: 3, unknown: null });
		assert.deepEqual(await scanNames(store), ['c', 'a']);
		assert.deepEqual(await timesOf(store, ['c', 'b', 'a', 'unknown']), [3, undefined, 4, undefined]);
	},

	async 'a row without a time is in the table but in no scan of the index'(store) {
		await put(store, { timeless: 1 }, { nextRenderTime: undefined });
		await put(store, { a: 1 });
		assert.deepEqual(await scanNames(store), ['a']);
		assert.equal((await collect(store.schedule.scanRows(10))).flat().length, 2);
	},

	async 'a time of zero is at the bottom of the index'(store) {
		await put(store, { a: 1, zero: -T });
		assert.deepEqual(await scanNames(store), ['zero', 'a']);
	},

	async 'a key of the greatest length is kept byte for byte'(store) {
		const name = 'é'.repeat((1900 - keyOf('a').length) / 2) + 'a';
		assert.equal(Buffer.byteLength(keyOf(name)), 1900);
		await put(store, { [name]: 1, ü: 1 });
		assert.deepEqual(await scanNames(store, { pageSize: 1 }), [name, 'ü']);
	},

	async 'a scan of the table gives each live row once'(store) {
		const names = numbered(25);
		await put(store, Object.fromEntries(names.map((name, index) => [name, 25 - index])));
		await put(store, { [names[9]]: null });
		const pages = await collect(store.schedule.scanRows(10));
		assert.ok(pages.every((page) => page.length > 0 && page.length <= 10));
		assert.deepEqual(
			pages.flat().map(([key, row]) => [nameOf(key), Number(row.nextRenderTime) - T]),
			names.map((name, index) => [name, 25 - index]).toSpliced(9, 1),
		);
	},

	async 'a scan of the table passes over no key that starts like a long one'(store) {
		const names = numbered(5).map((number) => 'x'.repeat(300) + number);
		await put(store, Object.fromEntries(names.map((name) => [name, 1])));
		const rows = (await collect(store.schedule.scanRows(2))).flat();
		assert.deepEqual(
			rows.map(([key]) => nameOf(key)),
			names,
		);
	},

	async 'a scan under a prefix gives its live rows, and none of their neighbours'(store) {
		const long = 'é'.repeat(900);
		const inside = ['b/', 'b/1', 'b/2', 'b/~', 'b/é1', 'b/é2', `b/${long}`, 'b/ü', 'b/\u{10FFFF}x'];
		await put(store, Object.fromEntries([...inside, 'a', 'b', 'b.', 'b/0', 'b0', 'c'].map((name) => [name, 1])));
		await put(store, { 'b/0': null });
		const under = async (start, pageSize, after = '') => {
			const pages = await collect(store.schedule.scanRows(pageSize, after, `https://a.test/${start}`));
			assert.ok(pages.every((page) => page.length > 0 && page.length <= pageSize));
			return pages
				.flat()
				.map(([key]) => nameOf(key))
				.toSorted();
		};
		for (const pageSize of [1, 2, 3, 100]) {
			for (const start of ['b/', 'b/~', 'b/é', `b/${long}`, 'b/\u{10FFFF}', 'b/0', 'bb']) {
				assert.deepEqual(
					await under(start, pageSize),
					inside.filter((name) => name.startsWith(start)).toSorted(),
					start,
				);
			}
			assert.deepEqual(await under('b/é', pageSize, keyOf('b/é1')), ['b/é2', `b/${long}`]);
			assert.deepEqual(await under('b|', pageSize), ['b']);
		}
	},

	async 'an update sees the stored row, replaces it whole, or leaves it alone'(store) {
		await put(store, { a: 1, b: 2 }, { lastError: 'old', theirs: 'kept' });
		await store.schedule.update(['a', 'b', 'c'].map(keyOf), (row, index) => {
			assert.equal(row?.lastError, ['old', 'old', undefined][index]);
			return index === 0 ? { ...row, nextRenderTime: T + 5, lastError: undefined } : undefined;
		});
		const [a, b, c] = await store.schedule.read(['a', 'b', 'c'].map(keyOf));
		assert.deepEqual([a.nextRenderTime, a.lastError ?? null, a.theirs], [T + 5, null, 'kept']);
		assert.deepEqual([b.lastError, c], ['old', undefined]);
	},

	async 'a throw aborts the whole transaction'(store) {
		await put(store, { a: 1, b: 2 });
		const update = store.schedule.update(['a', 'b', 'c'].map(keyOf), (row, index) => {
			if (index === 2) throw new Error('on purpose');
			return index === 0 ? { ...row, nextRenderTime: T + 9 } : null;
		});
		await assert.rejects(update, /on purpose/);
		assert.deepEqual(await timesOf(store, ['a', 'b']), [1, 2]);
		assert.deepEqual(await scanNames(store), ['a', 'b']);
	},

	async 'a commit that ends with a new row or verdict is stored, though another overlaps it'(store) {
		const verdict = { statusCode: 404, headers: {}, at: 2, grantedAt: 1, isConfirmed: true };
		const judge = (...names) => store.verdicts.write(names.map((name) => [keyOf(name), verdict]));
		// A record that was deleted is not new to Harper.
		const [old, fresh] = ['old', 'fresh'].map((name) => `${name}-${Date.now()}`);
		await Promise.all([put(store, { [old]: 1 }), judge(old)]);
		await Promise.all([put(store, { [old]: 2 }), put(store, { [old]: 2, [fresh]: 3 }), judge(old), judge(old, fresh)]);
		assert.deepEqual(await timesOf(store, [old, fresh]), [2, 3]);
		assert.equal((await store.verdicts.read([keyOf(fresh)]))[0]?.statusCode, 404);
		await store.verdicts.drop([old, fresh].map(keyOf));
	},

	async 'the placeholder of a row that resides elsewhere is no row, and a write replaces it'(store, faults) {
		await faults.leavePlaceholder({ cacheKey: keyOf('elsewhere'), nextRenderTime: T, renderInterval: 60_000 });
		assert.deepEqual(await timesOf(store, ['elsewhere']), [undefined]);
		await put(store, { elsewhere: 1 });
		assert.deepEqual(await timesOf(store, ['elsewhere']), [1]);
	},

	async 'a read sees each commit at once'(store) {
		for (let time = 1; time <= 20; time++) {
			await put(store, { a: time });
			assert.deepEqual(await timesOf(store, ['a']), [time]);
			assert.deepEqual(await scanPages(store), [[{ time: T + time, key: keyOf('a') }]]);
		}
	},

	async 'the feed tells of puts and deletes, until it is closed'(store) {
		await put(store, { doomed: 1 });
		const [closed, open] = [await follow(store), await follow(store)];
		// Events of earlier writes may come first, also those of this case's last run, so each run has a time of its own.
		const time = Date.now();
		const isOurs = ({ row }) => row?.nextRenderTime === T + time;
		try {
			await put(store, { a: time, doomed: null });
			await closed.heard('a', isOurs);
			await closed.heard('doomed', ({ row }) => row === undefined);
			closed.close();
			const heardWhileOpen = [...closed.events];
			await put(store, { b: time });
			await open.heard('b', isOurs);
			assert.deepEqual(closed.events, heardWhileOpen);
		} finally {
			open.close();
		}
	},

	async 'a journal is read in order of sequence, apart from those of other nodes'({ journal }) {
		const record = (sequence) => ({ sequence, opened: [], endedTokens: [sequence] });
		await journal.write('n', [record(2), record(9)], []);
		await journal.write('n2', [record(1)], []);
		await journal.write('n', [record(10)], [2]);
		assert.deepEqual(await journal.read('n'), [record(9), record(10)]);
		await journal.write('n', [], [9, 10]);
		assert.deepEqual([await journal.read('n'), await journal.read('n2')], [[], [record(1)]]);
	},

	async 'hits and rows are read in falling order, across pages and ties, by a store that can'(store) {
		const totals = { a: 2, b: 300, c: 2, d: 2, e: 1, f: 2, gone: 7 };
		const write = (name, hits) => store.hits.write([[keyOf(name), { hits, firstHitAt: 1, lastHitAt: 1 }]]);
		await write('e', 500);
		for (const [name, hits] of Object.entries(totals)) await write(name, hits);
		await put(store, totals);
		await put(store, { gone: null });
		await store.hits.drop([keyOf('gone')]);
		const [mostHit, rows] = [store.hits.scanMostHit?.(2), store.schedule.scanRowsBack?.(2)];
		assert.equal(mostHit === undefined, rows === undefined);
		if (mostHit) {
			const entries = (await collect(mostHit)).flat().map(({ key, time }) => nameOf(key) + time);
			assert.deepEqual(entries, ['b300', 'f2', 'd2', 'c2', 'a2', 'e1']);
			const [[next]] = await collect(store.hits.scanMostHit(2, { time: 2, key: keyOf('e') }));
			assert.equal(nameOf(next.key), 'd');
			assert.deepEqual(
				(await collect(rows)).flat().map(([key]) => nameOf(key)),
				[...'fedcba'],
			);
			assert.equal(typeof store.schedule.estimateRows(), 'number');
		}
		await store.hits.drop(Object.keys(totals).map(keyOf));
	},

	async 'pages with a verdict keep the mark of a retired invalidation until the next one'({ verdicts }) {
		const verdict = { statusCode: 404, headers: {}, at: 2, grantedAt: 1, isConfirmed: true };
		for (const isInvalidated of [true, undefined]) {
			await verdicts.write([[keyOf('a'), isInvalidated ? { ...verdict, isInvalidated } : verdict]]);
			assert.equal((await verdicts.read([keyOf('a')]))[0].isInvalidated, isInvalidated);
		}
		await verdicts.drop([keyOf('a')]);
	},

	async 'a scan for keys leaves out deleted rows, and has the short and the long ones'(store) {
		await put(store, { a: 1, gone: 2 });
		await put(store, { long: 3, rewritten: 4 }, { lastError: 'x'.repeat(500) });
		await put(store, { gone: null, rewritten: null });
		await put(store, { rewritten: 5 });
		const pages = await collect(store.schedule.scanRows(2, '', '', true));
		assert.deepEqual(
			pages.flat().map(([key]) => nameOf(key)),
			['a', 'long', 'rewritten'],
		);
	},

	async 'pages of one size that are replaced are each read with their own content'({ pages }) {
		const head = { statusCode: 200, headers: {}, encoding: 'identity', digest: 'd', etag: 'e', modifiedAt: 1 };
		const contentOf = (name, version) => Buffer.alloc(version === 3 ? 300_000 : 20_000, `${name} ${version}`);
		for (const renderedAt of [1, 2, 3]) {
			await Promise.all(
				numbered(3).map((name) => pages.write(keyOf(name), { ...head, renderedAt }, contentOf(name, renderedAt))),
			);
			for (const name of numbered(3)) {
				const page = await pages.read(keyOf(name));
				assert.ok((await page.readContent()).equals(contentOf(name, renderedAt)) && (await page.isReadable()));
			}
		}
		await pages.drop(numbered(3).map(keyOf));
		assert.deepEqual(await collect(pages.scanKeys(2)), []);
	},

	async 'pages and verdicts are replaced and dropped, though a clock that is ahead dated them'(store, { dateAhead }) {
		const [{ pages, verdicts }, key] = [store, keyOf(`ahead-${Date.now()}`)];
		const verdict = { statusCode: 404, headers: {}, at: 2, grantedAt: 1, isConfirmed: true };
		const head = { statusCode: 200, headers: {}, encoding: 'identity', digest: 'd', etag: 'e', modifiedAt: 1 };
		await verdicts.write([[key, verdict]]);
		await pages.write(key, { ...head, renderedAt: 1 }, Buffer.from('page'));
		await dateAhead('render_pages', 'PageVerdict', key);
		await dateAhead('render_pages', 'RenderedPage', key);
		await verdicts.write([[key, { ...verdict, statusCode: 410 }]]);
		assert.equal((await verdicts.read([key]))[0].statusCode, 410);
		await Promise.all([verdicts.drop([key]), pages.drop([key])]);
		assert.deepEqual([await pages.read(key), await verdicts.read([key])], [undefined, [undefined]]);
	},

	async 'a pause is lifted, though a clock that is ahead dated it'({ pauses }, { dateAhead }) {
		const host = `ahead-${Date.now()}`;
		await pauses.set({ host }, true);
		await dateAhead('render_sweep', 'QueuePause', `* ${host}`);
		await pauses.set({ host }, false);
		assert.deepEqual(await pauses.read(), []);
	},

	async 'a pause is stored once, and lifted only by its own host and node'({ pauses }) {
		const stored = async () => (await pauses.read()).map(({ host, node }) => `${host} ${node}`).toSorted();
		for (const pause of [{ host: 'h' }, { host: 'h' }, { host: 'h', node: 'n' }]) await pauses.set(pause, true);
		await pauses.set({ node: 'n' }, false);
		assert.deepEqual(await stored(), ['h n', 'h undefined']);
		await pauses.set({ host: 'h' }, false);
		assert.deepEqual(await stored(), ['h n']);
		await pauses.set({ host: 'h', node: 'n' }, false);
	},
};

export const STORE_CASES = Object.keys(CASES);

/** Empties the schedule first, so that cases can share a store. Only Harper has the two faults. */
export async function runStoreCase(name, store, faults = { dateAhead() {}, leavePlaceholder() {} }) {
	const keys = (await collect(store.schedule.scanRows(1000))).flat().map(([key]) => key);
	await store.schedule.update(keys, () => null);
	await CASES[name](store, faults);
}
