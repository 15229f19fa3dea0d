/** Data as format 1 stores it. These literals never change: a later release must still read them. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hashText } from '../../protocol/hash.ts';
import { rankNodes } from '../../plugin/domain/ownership.ts';
import { FakeStore } from '../support/fake-store.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, MIDNIGHT, nameOf } from '../support/samples.ts';

const RETRYING_ROW = {
	nextRenderTime: 1_893_455_000_000,
	fromSitemap: true,
	effectiveInterval: 3_600_000,
	slotAnchor: 900_000,
	oneOff: null,
	occurrence: 1_893_455_000_000,
	attempts: 2,
	retryAt: 1_893_456_060_000,
	requestedAt: null,
	resumeAt: null,
	followUpOf: null,
	lastGrant: 41,
	lastOutcome: 'failed',
	lastEndedAt: 1_893_455_990_000,
	lastRenderedAt: null,
	lastError: 'HTTP 500',
	failingSince: 1_893_455_900_000,
};

const JOURNAL_RECORD = `{"sequence":7,"endedTokens":[],"opened":[{"token":42,"key":"https://a.test/leased|desktop",
	"dueAt":1893455000000,"attempts":0,"grantedAt":1893455999000,"expiresAt":1893456599000,"remainingMs":599800}]}`;

test('rows, leases and job ids of format 1 keep their meaning', async () => {
	const store = new FakeStore();
	store.commit('https://a.test/retrying|desktop', RETRYING_ROW);
	store.commit('https://a.test/leased|desktop', { nextRenderTime: 1_893_455_000_000 });
	store.journals.set('node-a', [JSON.parse(JOURNAL_RECORD)]);
	const rig = await Rig.start({}, { store });
	assert.deepEqual([rig.status.leased, rig.status.retrying, rig.status.due], [1, 1, 0]);
	const ids = ['42:https://a.test/leased|desktop', '41:https://a.test/retrying|desktop'];
	assert.deepEqual(await rig.report(ids.map((id) => ({ id }))), ['accepted', 'duplicate']);

	await rig.advance(60_000);
	const [job] = rig.claim();
	assert.deepEqual([nameOf(job), job.attempt], ['retrying', 3]);
	await rig.report(job);
	assert.equal(rig.row('retrying').nextRenderTime, MIDNIGHT + HOUR / 4);
});

test('nodes of every release hash alike, so they agree on owners', () => {
	assert.equal(hashText('https://a.test/é|desktop'), 1131612626);
	assert.deepEqual(rankNodes('https://a.test/|desktop', ['a', 'b', 'c', 'd', 'e']), ['d', 'c', 'b', 'a', 'e']);
});
