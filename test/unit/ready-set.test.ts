import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { MAX_KEY_BYTES } from '../../protocol/limits.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MINUTE, range, SECOND } from '../support/samples.ts';

const SMALL = { leases: 200, batch: 8, groups: 200, hosts: 20, keyBytes: 2 ** 16, stamps: 16 };
const HOSTS = ['a.test', 'b.test', 'c.test', 'd.test'];
const LIMITS = { 'a.test': { concurrency: 1 }, 'b.test': { concurrency: 3 } };

const page = fc.record({ name: fc.nat(12), host: fc.constantFrom(...HOSTS) });
const put = fc.record({
	page,
	lateMs: fc.integer({ min: -20 * SECOND, max: 100 * SECOND }),
	effectiveInterval: fc.oneof(
		fc.constantFrom(SECOND, MINUTE, undefined),
		fc.integer({ min: SECOND, max: 30 * SECOND }),
	),
	fromSitemap: fc.boolean(),
});
const step = fc.oneof(
	{ arbitrary: fc.record({ put }), weight: 6 },
	fc.record({ remove: page }),
	{ arbitrary: fc.record({ waitMs: fc.integer({ min: 20, max: 10 * SECOND }) }), weight: 2 },
	{ arbitrary: fc.record({ claim: fc.integer({ min: 1, max: 4 }) }), weight: 2 },
	fc.record({ finish: fc.nat() }),
);

const scoreOf = (row, now) => ((now - row.nextRenderTime) / (row.effectiveInterval ?? DAY)) * (row.fromSitemap ? 2 : 1);

/** By brute force, the score of the best row that may be granted. */
function bestScore(rig, leased) {
	const hostOf = (key) => new URL(key).hostname;
	const load = (host) => leased.filter(({ key }) => hostOf(key) === host).length;
	const scores = [...rig.store.rows]
		.filter(([key, row]) => row.nextRenderTime <= rig.clock.now() && !leased.some((job) => job.key === key))
		.filter(([key]) => load(hostOf(key)) < (LIMITS[hostOf(key)]?.concurrency ?? Infinity))
		.map(([, row]) => scoreOf(row, rig.clock.now()));
	return Math.max(...scores);
}

test('whatever is written, and whenever, each grant is the one that brute force picks', async () => {
	let grants = 0;
	const run = async (steps) => {
		const rig = await Rig.start({ readyCapacity: 100, leaseTime: '1d', hostLimits: LIMITS }, { sizes: SMALL });
		const leased = [];
		for (const { put, remove, waitMs = 20, claim, finish } of steps) {
			if (put) {
				const { page, lateMs, ...fields } = put;
				rig.put(page.name, lateMs, { host: page.host, ...fields });
			}
			if (remove) rig.store.commit(keyOf(remove.name, remove.host), null);
			if (finish !== undefined && leased.length > 0) await rig.report(leased.splice(finish % leased.length, 1));
			await rig.advance(waitMs);
			if (claim === undefined) continue;
			const jobs = rig.claim(claim);
			for (const job of jobs) {
				const score = scoreOf(rig.store.rows.get(job.key), rig.clock.now());
				assert.ok(Math.abs(score - bestScore(rig, leased)) < 1e-9, `${job.key} is not the best`);
				leased.push(job);
				grants++;
			}
			if (jobs.length < claim) assert.equal(bestScore(rig, leased), -Infinity);
		}
	};
	await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 50, maxLength: 150 }), run), { seed: 2, numRuns: 100 });
	assert.ok(grants > 1000);
});

test('3,000 cadences that overtake each other are granted in order', async () => {
	const rig = new Rig();
	for (const index of range(3000)) rig.put(index, index * 700, { effectiveInterval: MINUTE + index * SECOND });
	await rig.settle();
	const left = new Map(rig.store.rows);
	while (left.size > 0) {
		const expected = [...left.values()].map((row) => scoreOf(row, rig.clock.now())).toSorted((a, b) => b - a);
		for (const [index, { key }] of rig.claim(50).entries()) {
			assert.ok(Math.abs(scoreOf(left.get(key), rig.clock.now()) - expected[index]) < 1e-9);
			left.delete(key);
		}
		rig.clock.advance(SECOND);
	}
});

test('keys of every length come back byte for byte, also when the key store has to spill and compact', async () => {
	const rig = await Rig.start({ readyCapacity: 100 }, { sizes: SMALL });
	const spare = MAX_KEY_BYTES - Buffer.byteLength(keyOf(''));
	for (const length of [8, 300, 900, 1400, 40, spare]) {
		const keys = range(60).map((index) => keyOf(`${index}é😀`.padEnd(length - 3, '|')));
		for (const key of keys) rig.store.commit(key, { nextRenderTime: rig.clock.now() - HOUR });
		await rig.settle();
		const granted = [];
		for (let jobs = rig.claim(5); jobs.length > 0; jobs = rig.claim(5)) {
			granted.push(...jobs.map(({ key }) => key));
			await rig.report(jobs);
			await rig.settle();
		}
		assert.deepEqual(granted.toSorted(), keys.toSorted());
	}
});

test('more hosts and cadences than memory can hold all get their turn', async () => {
	const rig = new Rig({}, { sizes: { ...SMALL, groups: 10, hosts: 30 } });
	for (const index of range(200)) rig.put(index, HOUR, { host: `${index}.test`, effectiveInterval: DAY + index });
	await rig.settle();
	assert.equal(new Set(await rig.drain(3)).size, 200);
});

test('rows that pass through leave nothing behind', async () => {
	const rig = await Rig.start();
	const { entries, groups } = rig.memory.shm.set;
	const footprints = [];
	for (const round of range(5)) {
		for (const index of range(500)) rig.put(`${round}-${index}`, HOUR, { effectiveInterval: DAY + round });
		await rig.settle();
		await rig.drain();
		footprints.push(`${entries.ids.highest} ${entries.keys.touchedBytes} ${entries.ids.inUse} ${groups.ids.inUse}`);
	}
	assert.equal(new Set(footprints).size, 1);
	assert.match(footprints[0], /^500 \d+ 0 0$/);
});
