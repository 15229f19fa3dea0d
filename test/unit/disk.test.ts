import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { DiskGuard } from '../../plugin/disk/guard.ts';
import { DATABASES } from '../../plugin/harper/disk.ts';
import { assessCapacity } from '../../plugin/status/capacity.ts';
import { readStatus } from '../../plugin/status/status.ts';
import { FakeDisk, GB } from '../support/fake-disk.ts';
import { Rig } from '../support/rig.ts';
import { keyOf, SECOND } from '../support/samples.ts';

const MB = 1e6;
const KINDS = ['add', 'change', 'remove'];

async function start(options) {
	const rig = await Rig.start(options);
	const disk = new FakeDisk();
	const open = () => (rig.context.disk = new DiskGuard(disk.connect(), rig.context));
	open();
	const write = (kind, commit = async () => {}) => disk.guarded(rig.context.disk, kind, kind, commit)();
	const allowedKinds = async () => {
		const outcomes = await Promise.allSettled(KINDS.map((kind) => write(kind)));
		return KINDS.filter((_, index) => outcomes[index].status === 'fulfilled');
	};
	const failOutsideWrite = () => {
		disk.freeBytes = 0;
		disk.append();
		disk.freeBytes = 50 * GB;
	};
	return { rig, disk, open, write, allowedKinds, failOutsideWrite };
}

test('every database of the schema is watched', () => {
	const schema = readdirSync('schema').map((file) => readFileSync(`schema/${file}`, 'utf8'));
	assert.deepEqual(new Set(Object.keys(DATABASES)), new Set(schema.join().match(/(?<=database: ")\w+/g)));
});

describe('as a disk fills up', () => {
	for (const [totalBytes, freeBytes, state, kinds] of [
		[300 * MB, 61 * MB, 'ok', KINDS],
		[300 * MB, 59 * MB, 'low', KINDS],
		[300 * MB, 29 * MB, 'full', KINDS],
		[300 * MB, 14 * MB, 'full', ['change', 'remove']],
		[300 * MB, 7 * MB, 'full', ['remove']],
		[300 * MB, 3 * MB, 'full', []],
		[2000 * GB, 101 * GB, 'ok', KINDS],
		[2000 * GB, 3 * GB, 'low', KINDS],
		[2000 * GB, 0.9 * GB, 'full', ['change', 'remove']],
		[0, 0, 'ok', undefined],
	]) {
		test(`${freeBytes / MB} MB free of ${totalBytes / MB} is ${state}`, async () => {
			const { rig, disk, allowedKinds } = await start();
			Object.assign(disk.volumes[0], { totalBytes, freeBytes });
			const status = readStatus(rig.context).disk;
			assert.equal(status.state, state);
			assert.equal(status.writesStopped, kinds?.includes('add') === false);
			if (kinds) assert.deepEqual(await allowedKinds(), kinds);
			const claim = () => rig.scheduler.context.claims.claim({ limit: 1 });
			if (state === 'full') assert.throws(claim, { status: 503, message: /disk is nearly full/ });
			else assert.deepEqual(claim(), []);
			assert.equal(/The disk is/.test(assessCapacity(rig.context).summary), state !== 'ok');
		});
	}

	test('a full volume of blobs is named, and stops new pages but no removal', async () => {
		const { rig, disk, allowedKinds } = await start();
		disk.volumes.push({ path: '/blobs', freeBytes: 0, totalBytes: 500 * GB, hasDatabase: false });
		assert.deepEqual(await allowedKinds(), ['change', 'remove']);
		assert.equal(rig.context.disk.status.path, '/blobs');
	});

	test('diskReserve replaces the default', async () => {
		const { rig } = await start({ diskReserve: 60 * GB });
		assert.equal(rig.context.disk.status.state, 'full');
	});
});

describe('after a failed log write', () => {
	test('nothing is acknowledged until there is room and the log is mended', async () => {
		const { rig, disk, allowedKinds, failOutsideWrite } = await start();
		failOutsideWrite();
		assert.deepEqual(await allowedKinds(), []);
		const { status, feed } = readStatus(rig.context);
		assert.deepEqual([status, feed], ['unready', 'down']);
		disk.freeBytes = MB;
		assert.equal(await rig.context.disk.mend(), false);
		disk.freeBytes = 50 * GB;
		assert.equal(await rig.context.disk.mend(), true);
		assert.deepEqual(await allowedKinds(), KINDS);
		assert.deepEqual(disk.crash(), []);
	});

	test('a mending that ends late does not undo a later one', async () => {
		const { rig, disk, allowedKinds, failOutsideWrite } = await start();
		let resume;
		const stall = new Promise((resolve) => (resume = resolve));
		const stalled = new DiskGuard(
			disk.connect(() => stall),
			rig.context,
		);
		failOutsideWrite();
		const late = stalled.mend();
		failOutsideWrite();
		await rig.context.disk.mend();
		resume();
		await late;
		assert.deepEqual(await allowedKinds(), KINDS);
	});

	test('a commit that was under way is not acknowledged', async () => {
		const { write, failOutsideWrite } = await start();
		await assert.rejects(write('change', failOutsideWrite), { status: 503, message: /write to the disk failed/ });
	});

	test('nor is a write that finds its change made already', async () => {
		const { rig, failOutsideWrite } = await start();
		await rig.schedule('a');
		failOutsideWrite();
		await assert.rejects(rig.writer.write([{ key: keyOf('a'), change: () => undefined }]), { status: 503 });
	});

	test('a database that refuses a commit for its own files stops the node until it takes one again', async () => {
		const { rig, write, allowedKinds } = await start();
		const refuse = () => Promise.reject(new Error('Transaction commit failed: IO error: No space left on device'));
		await assert.rejects(write('change', refuse), { status: 503, message: /write to the disk failed.*restart Harper/ });
		assert.equal(readStatus(rig.context).disk.state, 'failed');
		await rig.context.disk.mend();
		assert.deepEqual(await allowedKinds(), KINDS);
	});

	test('a gap that outlives a crash is found at the start', async () => {
		const { disk, open, allowedKinds, failOutsideWrite } = await start();
		failOutsideWrite();
		disk.append();
		disk.crash();
		const guard = open();
		assert.deepEqual(await allowedKinds(), []);
		await guard.mend();
		assert.deepEqual(await allowedKinds(), KINDS);
	});
});

test('while the feed cannot be reopened, status says so and is not empty', async () => {
	const rig = await Rig.start();
	rig.store.hooks.pause = async (step) => assert.notEqual(step, 'subscribe');
	rig.store.breakSubscriptions();
	await assert.rejects(rig.passes.feed());
	const { status, feed } = readStatus(rig.context);
	assert.deepEqual([status, feed], ['unready', 'down']);
	assert.match(assessCapacity(rig.context).summary, /^The change feed is down/);

	rig.store.hooks.pause = async () => {};
	await rig.advance(SECOND);
	assert.deepEqual([readStatus(rig.context).status, readStatus(rig.context).feed], ['empty', 'up']);
});
