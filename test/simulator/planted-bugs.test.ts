import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { ThreadRegistry, SILENCE_MS } from '../../plugin/memory/shm/thread-registry.ts';
import { Hosts } from '../../plugin/memory/hosts/hosts.ts';
import { CircuitBreaker } from '../../plugin/memory/hosts/circuit-breaker.ts';
import { Ration } from '../../plugin/memory/ready/ration.ts';
import { ReadySet } from '../../plugin/memory/ready/ready-set.ts';
import { GOOD } from '../../plugin/domain/track-record.ts';
import { Ranking } from '../../plugin/memory/ready/ranking.ts';
import { ReadStamps } from '../../plugin/memory/ready/read-stamps.ts';
import { Writer } from '../../plugin/sync/writer.ts';
import { Sweeper } from '../../plugin/sweep/sweeper.ts';
import { Journal } from '../../plugin/sync/journal.ts';
import { DiskGuard } from '../../plugin/disk/guard.ts';
import { FakeStore } from '../support/fake-store.ts';
import { HOUR } from '../support/samples.ts';
import { SERVING_BUGS } from './serving/bugs.ts';
import { Simulation } from './simulation.ts';

/**
 * Each `plant` takes a function that replaces a method of a class until the test is over. `options` make it show sooner,
 * and so does `firstSeed`, a seed that has shown it before.
 */
const BUGS = [
	{
		name: 'an old read that overrules a newer one',
		symptom: /^early grant/,
		firstSeed: 51,
		plant: (replace) => replace(ReadStamps, 'isOvertaken', () => () => false),
	},
	{
		name: 'grants that are not counted against a rate',
		symptom: /^limit exceeded/,
		plant: (replace) => replace(Hosts, 'countGrant', () => () => {}),
	},
	{
		name: 'leases that never reach the disk',
		symptom: /^lease lost/,
		firstSeed: 18,
		plant: (replace) => replace(Journal, 'flush', () => async () => {}),
	},
	{
		name: 'a reopened feed that is not caught up',
		symptom: /^row forgotten/,
		firstSeed: 124,
		plant: (replace) => replace(Sweeper, 'resync', () => () => {}),
	},
	{
		name: 'scores that are judged an hour ahead',
		symptom: /^out of order/,
		plant: (replace) => replace(Ranking, 'best', (_, best) => (now, monotonic) => best(now + HOUR, monotonic)),
	},
	{
		name: 'render-now rows that go first however often they fail',
		symptom: /^never rendered/,
		firstSeed: 12,
		plant: (replace) => replace(Ration, 'endRun', () => () => {}),
	},
	{
		name: 'render-now rows that may fill memory',
		symptom: /^never rendered/,
		firstSeed: 14,
		plant: (replace) =>
			replace(ReadySet, 'makeReady', (set, makeReady) => (entry) => (makeReady(entry), set.urgentCounts.fill(0))),
	},
	{
		name: 'junk that counts against its host',
		symptom: /^host shut/,
		firstSeed: 10,
		plant: (replace) =>
			replace(
				CircuitBreaker,
				'recordFailure',
				(_, record) =>
					(host, attempt, ...times) =>
						record(host, { ...attempt, trackRecord: GOOD }, ...times),
			),
	},
	{
		name: 'a freeze of the whole process that is held against its threads',
		symptom: /^(result lost|double result)/,
		firstSeed: 54,
		plant: plantLockTheft,
	},
	{
		name: 'a result that settles the row as it was before its page was written',
		symptom: /^outside write undone/,
		plant: plantOldRow,
	},
	{
		name: 'a result that is accepted though its page could not be written',
		symptom: /^page lost: .* is marked as rendered/,
		firstSeed: 43,
		plant: (replace) => plantInPages(replace, ({ write }) => ({ write: (...page) => write(...page).catch(() => {}) })),
	},
	{
		name: 'a write that gives up the last good page before it has stored the new one',
		symptom: /^page lost: .* dropped unasked/,
		plant: (replace) =>
			plantInPages(replace, ({ write, drop }) => ({
				write: (key, ...page) => drop([key]).then(() => write(key, ...page)),
			})),
	},
	{
		name: 'a page that outlives its removal',
		symptom: /^page left behind/,
		plant: (replace) => plantInPages(replace, () => ({ drop: async () => {} })),
	},
	{
		name: 'a check that is taken for a full render',
		symptom: /^render skipped: .* is past maxRenderAge/,
		firstSeed: 40,
		options: { maxRenderAge: '3s', defaultInterval: '2s', serving: null },
		plant: (replace) => plantInHeads(replace, ({ confirmedAt }) => ({ grantedAt: confirmedAt })),
	},
	{
		name: 'a guard that gives way at once',
		symptom: /^page lost: .* first suspect render/,
		firstSeed: 88,
		plant: (replace) => plantInHeads(replace, () => ({ guardedUntil: 0 })),
	},
	{
		name: 'a commit that is acknowledged behind a gap in the log',
		symptom: /^write lost/,
		firstSeed: 338,
		plant: (replace) => replace(DiskGuard, 'write', () => (_database, _kind, commit) => commit()),
	},
];

/** A lock whose holder's last beat is over five seconds old by the clock is taken, whatever stopped that thread. */
function plantLockTheft(replace) {
	let time;
	let holders;
	const beatAt = new WeakMap();
	replace(Simulation, 'run', (simulation, run) => () => {
		[time, holders] = [simulation.time, new Map()];
		return run();
	});
	replace(ThreadRegistry, 'beat', (registry, beat) => () => (beatAt.set(registry, time.elapsed), beat()));
	replace(ThreadRegistry, 'holdsKey', () => () => true);
	replace(ThreadRegistry, 'tryLockKey', (registry, tryLockKey) => (keyLock) => {
		const holder = holders.get(keyLock);
		if (holder !== registry && time.elapsed - beatAt.get(holder) > SILENCE_MS) holder.unlockKey(keyLock);
		const isTaken = tryLockKey(keyLock);
		if (isTaken) holders.set(keyLock, registry);
		return isTaken;
	});
}

function plantOldRow(replace) {
	replace(Writer, 'attempt', (_, attempt) => (writes) => {
		for (const write of writes.filter(({ prepare }) => prepare)) {
			const { prepare, change } = write;
			let oldRow;
			write.prepare = (stored) => prepare((oldRow = stored));
			write.change = (stored) => change(oldRow ?? stored);
		}
		return attempt(writes);
	});
}

function plantInPages(replace, spoil) {
	replace(FakeStore, 'connect', (_, connect) => (pause) => {
		const store = connect(pause);
		return { ...store, pages: { ...store.pages, ...spoil(store.pages) } };
	});
}

function plantInHeads(replace, spoil) {
	plantInPages(replace, ({ read }) => ({
		read: (key) => read(key).then((page) => page && { ...page, ...spoil(page) }),
	}));
}

describe('the simulator catches', () => {
	for (const { name, symptom, options, firstSeed = 1, plant } of [...BUGS, ...SERVING_BUGS]) {
		test(name, async (context) => {
			const originals = [];
			const mend = () => originals.forEach(([prototype, method, sound]) => (prototype[method] = sound));
			context.after(mend);
			// `bugFor` is given the instance and its sound method, and returns the function to call in its place.
			plant(({ prototype }, method, bugFor) => {
				const sound = prototype[method];
				assert.ok(sound, `there is no method ${method} to replace`);
				originals.push([prototype, method, sound]);
				prototype[method] = function (...parameters) {
					return bugFor(this, sound.bind(this))(...parameters);
				};
			});
			let seed = firstSeed - 1;
			let failure = '';
			while (!symptom.test(failure)) {
				assert.ok(++seed <= 1000, 'no seed showed it');
				await new Simulation(seed, undefined, options).run().catch((error) => (failure = error.message));
			}
			context.diagnostic(`seed ${seed}: ${failure}`);
			mend();
			await new Simulation(seed, undefined, options).run();
		});
	}
});
