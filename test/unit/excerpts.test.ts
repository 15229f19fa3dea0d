import assert from 'node:assert/strict';
import { test } from 'node:test';
import { mergeRecords, readExcerpt } from '../../plugin/harper/excerpts.ts';
import { versionAfter } from '../../plugin/harper/versioned-table.ts';
import { range } from '../support/samples.ts';

const WRITTEN_AT = Date.UTC(2030, 0);

globalThis.transaction = (_context, work) => work();

/** As much of a Harper table as excerpts use. Its entries are given in key order. */
function tableOf(entries) {
	const stored = new Map(entries.map((entry) => [entry.key, entry]));
	const put = (key, value, { timestamp }) => stored.set(key, { key, value, version: timestamp });
	return {
		stored,
		primaryStore: {
			getEntry: (key) => stored.get(key),
			getRange: ({ start }) => [...stored.values()].filter(({ key }) => key >= start),
		},
		put,
		delete: (key, context) => put(key, null, context),
	};
}

test('excerpts of a long table list each delete once, and no live row', () => {
	const entries = range(4500).map((index) => ({
		key: String(index).padStart(4, '0'),
		value: index % 3 === 0 ? {} : null,
		version: WRITTEN_AT,
	}));
	const table = tableOf(entries);
	const excerpts = [readExcerpt(table, '', 'deletes')];
	while (excerpts.at(-1).next !== null) excerpts.push(readExcerpt(table, excerpts.at(-1).next, 'deletes'));
	assert.ok(excerpts.length > 1);
	assert.deepEqual(
		excerpts.flatMap(({ records }) => records.map(({ key }) => key)),
		entries.filter(({ value }) => !value).map(({ key }) => key),
	);
});

test('a merge takes only what is later, and a record that a peer could not decode deletes no good copy', async () => {
	const entry = (key, value, afterMs = 0) => ({ key, value, version: WRITTEN_AT + afterMs });
	const ours = tableOf([entry('again', {}, 9), entry('removed', {}), entry('undecoded', {})]);
	const theirs = tableOf([
		entry('again', null, 5),
		entry('new', {}),
		entry('removed', null, 1),
		entry('undecoded', null),
	]);
	const { records } = readExcerpt(theirs, '', 'all');
	assert.equal(await mergeRecords(ours, records), 2);
	const live = [...ours.stored.values()].filter(({ value }) => value).map(({ key }) => key);
	assert.deepEqual(live.toSorted(), ['again', 'new', 'undecoded']);
	assert.equal(await mergeRecords(ours, records), 0);

	// Its deletes go on to every peer, so even a node that has no copy must date one before the record's version.
	const empty = tableOf([]);
	await mergeRecords(empty, records);
	assert.ok(empty.stored.get('undecoded').version < WRITTEN_AT);
});

test('of two copies with one version, both nodes end with the same, and a put wins over a delete', async () => {
	const entry = (key, value) => ({ key, value, version: WRITTEN_AT });
	const one = tableOf([entry('differs', { at: 1 }), entry('gone', null), entry('same', { at: 1n, by: 'x' })]);
	const other = tableOf([entry('differs', { at: 2 }), entry('gone', {}), entry('same', { by: 'x', no: null, at: 1 })]);
	const [fromOne, fromOther] = [one, other].map((table) => readExcerpt(table, '', 'all').records);
	assert.equal((await mergeRecords(one, fromOther)) + (await mergeRecords(other, fromOne)), 2);
	for (const key of ['differs', 'gone']) assert.deepEqual(one.stored.get(key).value, other.stored.get(key).value);
	assert.ok(one.stored.get('gone').version > WRITTEN_AT);
});

test('a delete wins over the write just before it', async () => {
	const version = versionAfter(WRITTEN_AT, WRITTEN_AT);
	const ours = tableOf([{ key: 'row', value: {}, version: WRITTEN_AT }]);
	await mergeRecords(ours, readExcerpt(tableOf([{ key: 'row', value: null, version }]), '', 'deletes').records);
	assert.equal(ours.stored.get('row').value, null);
});
