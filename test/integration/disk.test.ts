import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync, rmSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, test } from 'node:test';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { scratchFolder, TestHarper } from '../support/harper.ts';
import { journaledLeases } from '../support/journal.ts';
import { DAY, keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const folder = scratchFolder();
const isMounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=300m', 'tmpfs', folder]).status === 0;
const FILLER = join(folder, 'filler');
const options = { serving: { hosts: ['a.test'], tokens: [TOKEN] } };
let harper;

before(() => (harper = new TestHarper({ root: join(folder, 'root'), options })).start());
after(async () => {
	await harper?.destroy();
	if (isMounted) execFileSync('umount', [folder]);
	rmSync(folder, { recursive: true });
});

const later = (name) => ({ url: urlOf(name), nextRenderTime: Date.now() + DAY });
const get = (name) => crawl(harper, urlOf(name));
const metric = async (name) =>
	Number(new RegExp(`^render_sweep_${name} (.*)`, 'm').exec(await (await harper.request('metrics')).text())[1]);
/** Every other page is large enough to have a file of its own. */
const pageOf = (name, text) => htmlOf(`${text} ${randomBytes(name % 2 ? 12_000 : 3000).toString('hex')}`);

async function grant(names) {
	await harper.schedule(names.map((name) => ({ url: urlOf(name), nextRenderTime: Date.now() })));
	const jobs = await harper.claimAll(names.length);
	return names.map((name) => jobs.find(({ cacheKey }) => cacheKey === keyOf(name)));
}

async function render(names, text) {
	for (const [index, job] of (await grant(names)).entries()) await postPage(harper, job, pageOf(names[index], text));
}

/** The plugin stops at once, so it takes an outsider's writes to make the log fail. Harper may free some space meanwhile. */
async function fillDiskUntilWritesFail() {
	// LMDB has no log to fail, and harperdb 4.7 can crash as it words the error of a failed write.
	if (!process.env.HARPER_BIN) {
		const { bavail, bsize } = statfsSync(folder);
		return appendFileSync(FILLER, Buffer.alloc(bavail * bsize - 2 ** 20));
	}
	const other = keyOf('other');
	for (const [database, table, record] of [
		['render_schedule', 'RenderSchedule', { cacheKey: other, nextRenderTime: Date.now() + DAY }],
		['render_pages', 'PageAmendment', { cacheKey: other }],
		['render_sweep', 'SitemapFiles', { url: other }],
	]) {
		let failures = 0;
		await until('three failed writes', async () => {
			assert.throws(() => appendFileSync(FILLER, Buffer.alloc(300 * 2 ** 20)), { code: 'ENOSPC' });
			const records = [{ ...record, padding: randomBytes(3000).toString('hex') }];
			await harper.operation({ operation: 'upsert', database, table, records }).catch(() => failures++);
			return failures === 3;
		});
	}
}

/** Whether Harper has loaded a rocksdb-js from before 2.8, which cannot mend a log while it runs. */
function needsRestart() {
	const [binding] = /\S+rocksdb-js\.node$/m.exec(readFileSync(`/proc/${harper.process.pid}/maps`, 'utf8')) ?? [];
	return (
		binding !== undefined &&
		/^2\.[0-7]\./.test(JSON.parse(readFileSync(join(dirname(binding), 'package.json'))).version)
	);
}

/** In the second round an outsider writes behind the half-written entry, which a restart then cannot cut off. */
async function restartAsAsked(round) {
	if (round === 'second') await harper.upsert([{ cacheKey: keyOf('behind'), nextRenderTime: Date.now() + DAY }]);
	await until('the advice', () => /cannot mend the log of .* restart Harper/.test(harper.process.output));
	await harper.refuses(503, /restart Harper/, 'schedule', { rows: [later('refused')] });
	await harper.restart(round === 'first' ? 'SIGTERM' : 'SIGKILL');
}

test('under its reserve a node grants and adds nothing, says why, and still serves and removes', async () => {
	await render(['kept', 'removed', 'purged'], 'stored');
	const [job] = await grant(['waiting']);
	const { bavail, bsize } = statfsSync(folder);
	await harper.setOptions({ diskReserve: 3 * bavail * bsize });

	const { disk, capacity } = await harper.untilEveryThread('a full disk', (status) => status.disk.writesStopped);
	assert.equal(disk.state, 'full');
	assert.match(capacity.summary, /^The disk is nearly full, so writes are stopped/);
	assert.deepEqual(await Promise.all(['disk_low', 'disk_stopped', 'writes_stopped'].map(metric)), [1, 1, 1]);
	await harper.refuses(503, /disk is nearly full/, 'claim', { limit: 1 });
	await harper.refuses(503, /disk is nearly full/, 'schedule', { rows: [later('new')] });
	await assert.rejects(postPage(harper, job, htmlOf('late')), /503.*disk is nearly full/);
	assert.equal((await get('kept')).source, 'hit');
	assert.equal((await get('unknown')).status, 503);

	await harper.call('remove', { rows: [splitCacheKey(keyOf('removed'))] });
	await harper.call('invalidate', { match: '/purged', purge: true });
	const stored = { operation: 'search_by_hash', database: 'render_pages', table: 'RenderedPage' };
	const search = { ...stored, ids: [keyOf('removed')], get_attributes: ['cacheKey'] };
	assert.deepEqual(await harper.operation(search), []);
	assert.equal((await get('purged')).status, 503);

	await harper.setOptions({});
	await harper.untilEveryThread('room', (status) => !status.disk.writesStopped);
	await postPage(harper, job, htmlOf('late'));
	assert.match((await get('waiting')).text, /late/);
	await harper.reset();
});

const skip = !isMounted && 'mounting a small file system is not allowed';

test('after another program has filled the disk, the feed is back and kill -9 loses nothing', { skip }, async () => {
	const names = range(10);
	await render([...names, 'gone'], 'old');
	for (const round of ['first', 'second']) {
		const startedAt = Date.now();
		const jobs = await grant(names);
		await until('the journal', async () => {
			return (await journaledLeases(harper)).filter(({ grantedAt }) => grantedAt >= startedAt).length === names.length;
		});
		await fillDiskUntilWritesFail();
		const status = await harper.untilEveryThread('writes to stop', ({ disk }) => disk.writesStopped);
		if (process.env.HARPER_BIN) assert.deepEqual([status.disk.state, status.feed], ['failed', 'down']);
		await assert.rejects(postPage(harper, jobs[0], pageOf(0, round)), /503.*disk/);
		assert.equal((await get(1)).source, 'hit');

		rmSync(FILLER);
		if (needsRestart()) await restartAsAsked(round);
		await until('a write', async () => (await harper.request('schedule', { rows: [later(round)] })).ok);
		for (const name of names) await postPage(harper, jobs[name], pageOf(name, round));
		// No sweep looks behind its floor, so only the feed can find this row.
		await harper.upsert([{ cacheKey: keyOf(`overdue-${round}`), nextRenderTime: Date.now() - DAY }]);
		await harper.report(await harper.claimAll(1));
		assert.equal((await harper.call('status')).feed, 'up');
	}
	await harper.call('invalidate', { match: '/gone', purge: true });

	await harper.restart('SIGKILL');
	for (const name of names) assert.match((await get(name)).text, /<p>second/);
	for (const name of ['first', 'second']) assert.ok(await harper.row(keyOf(name)));
	const answer = get('gone');
	await postPage(harper, (await harper.claimAll(1))[0], htmlOf('anew'));
	assert.match((await answer).text, /anew/);
});
