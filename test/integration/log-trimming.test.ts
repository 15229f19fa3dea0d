import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { QueueClient } from '../../client/index.ts';
import { KEPT_MS } from '../../plugin/harper/trimming.ts';
import { ADMIN, scratchFolder, TestHarper } from '../support/harper.ts';
import { HOUR, keyOf, range, urlOf } from '../support/samples.ts';
import { stageForTest } from '../support/stage.ts';
import { until } from '../support/wait.ts';

test('every database of the schema is trimmed', () => {
	const schema = readdirSync('schema').map((file) => readFileSync(`schema/${file}`, 'utf8'));
	assert.deepEqual(new Set(Object.keys(KEPT_MS)), new Set(schema.join().match(/(?<=database: ")\w+/g)));
});

describe("Harper's logs", () => {
	const root = scratchFolder();
	const stage = () => stageForTest(root, { guardPages: false }, [join(import.meta.dirname, 'log-component.js')]);
	const harper = new TestHarper({ root, stage, threads: 1 });
	const blobFolder = join(root, 'blobs/render_pages/0');
	const ask = async (question) => (await fetch(`${harper.url}/logs/${question}`)).json();
	const contentOf = async (name) => Buffer.from(await (await harper.request(`page?url=${urlOf(name)}`)).arrayBuffer());
	let dueAt = 0;

	async function render(names, content) {
		const client = new QueueClient({ url: harper.url, ...ADMIN });
		await harper.upsert(names.map((name) => ({ cacheKey: keyOf(name), nextRenderTime: ++dueAt })));
		const jobs = await harper.claimAll(names.length);
		await Promise.all(jobs.map(({ id }) => client.jobResult({ id, outcome: 'rendered' }, content)));
	}

	const isLogged = async (key) => (await ask('keys')).includes(key);

	before(async () => {
		for (const name of ['a', 'b']) mkdirSync(join(blobFolder, name), { recursive: true });
		writeFileSync(join(blobFolder, 'b/0'), 'a blob');
		for (const name of ['a', 'b']) utimesSync(join(blobFolder, name), new Date(), new Date(Date.now() - 2 * HOUR));
		await harper.start();
	});
	after(() => harper.destroy());

	test('an emptied folder of blobs is removed, and no other', async () => {
		await until('the empty folder to go', () => !existsSync(join(blobFolder, 'a')));
		assert.ok(existsSync(join(blobFolder, 'b/0')));
	});

	test('are trimmed unasked, along with replaced blobs, and kill -9 then loses nothing', async () => {
		const [large, small] = [randomBytes(20_000), randomBytes(6000)];
		for (const content of [randomBytes(20_000), randomBytes(20_000), large]) await render(['large'], content);
		await ask('fill/old');
		await render(range(20), small);
		await until('the trim', async () => !(await isLogged('old')));
		// One is the page's, and one was put there above.
		await until('the replaced blobs to go', () => readdirSync(join(blobFolder, 'b')).length === 2);
		assert.doesNotMatch(harper.process.output, /\[error\]/);
		await harper.restart('SIGKILL');
		assert.deepEqual(await contentOf('large'), large);
		for (const name of range(20)) assert.deepEqual(await contentOf(name), small);
		assert.equal((await harper.rows()).filter(({ lastOutcome }) => lastOutcome === 'rendered').length, 21);
	});

	test('still feed a subscriber that comes after others have left, though files were trimmed unread', async () => {
		for (const step of ['subscribe', 'unsubscribe', 'fill/unread', 'fill/unread', 'fill/last']) await ask(step);
		await until('the trim', async () => !(await isLogged('unread')));
		for (const step of ['subscribe', 'write/new']) await ask(step);
		await until('the event', async () => (await ask('heard')).includes('new'));
		await ask('unsubscribe');
	});

	describe('once there are peers', () => {
		before(() => ask('expect-peers'));

		test('are kept for one that is away', async () => {
			await ask('fill/unsent');
			await ask('trim-everything');
			assert.ok(await isLogged('unsent'));
		});

		test('give every later write to one that resumes', async () => {
			assert.deepEqual(await ask('resume'), ['row', 'row', 'page', 'page']);
		});

		test("get no write from the future, though a peer's clock is fast", async () => {
			const { attempts, aheadMs } = await ask('follow-fast-clock');
			assert.equal(attempts, 1);
			// LMDB orders its log by the time of each commit.
			if (process.env.HARPER_BIN) assert.ok(aheadMs < 5, `${aheadMs} ms ahead`);
		});
	});
});
