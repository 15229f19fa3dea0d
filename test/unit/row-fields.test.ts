import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { normalizeRow, ROW_FIELDS } from '../../plugin/domain/row.ts';
import { INDEXED_FIELDS, toRecord } from '../../plugin/harper/schedule-record.ts';

test("the schedule's schema has the fields of a row, and their indexes", () => {
	const schema = readFileSync(new URL('../../schema/schema.graphql', import.meta.url), 'utf8');
	const fields = [.../type RenderSchedule.*?\{(.*?)\}/s.exec(schema)[1].matchAll(/^\t(\w+):(.*)$/gm)];
	const namesOf = (lines) => new Set(lines.map(([, name]) => name));
	assert.deepEqual(namesOf(fields), new Set(['cacheKey', 'nextRenderTime', ...Object.keys(ROW_FIELDS)]));
	const indexed = fields.filter(([, , type]) => type.includes('@indexed'));
	assert.deepEqual(namesOf(indexed), new Set(['nextRenderTime', ...INDEXED_FIELDS]));
});

test('a record names every field that it unsets, and the next one leaves the rare ones out', () => {
	const row = { cacheKey: 'https://a.test/|desktop', nextRenderTime: 1 };
	for (const field of Object.keys(ROW_FIELDS)) {
		const found = toRecord({ ...row, [field]: 7 });
		const record = toRecord(row, found);
		assert.deepEqual([found[field], field in record, record[field] ?? null], [7, true, null], field);
		assert.ok(!('redirectedTo' in toRecord(row, record)), field);
	}
});

test("a row reads a null as no value, and keeps other people's fields as they are", () => {
	const foreign = { owner: null, tags: ['a'], constructor: 'kept' };
	const nulls = Object.fromEntries(Object.keys(ROW_FIELDS).map((name) => [name, null]));
	const unset = Object.fromEntries(Object.entries(ROW_FIELDS).map(([name, read]) => [name, read(null)]));
	const nextRenderTime = Date.UTC(2030, 0, 1);
	const expected = { ...unset, ...foreign, cacheKey: 'key', nextRenderTime, slotAnchor: nextRenderTime };
	for (const stored of [foreign, { ...nulls, ...foreign }]) {
		assert.deepEqual(normalizeRow('key', { ...stored, nextRenderTime: BigInt(nextRenderTime) }), expected);
	}
});
