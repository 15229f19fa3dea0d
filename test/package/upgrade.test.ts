// This file knows the product only as its users do: by its command, its client and its routes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { runOperation } from '../../cli/serve/harper-process.ts';
import { crawl, TOKEN } from '../support/crawler.ts';
import { scratchFolder } from '../support/harper.ts';
import { journaledLeases } from '../support/journal.ts';
import { reservePorts } from '../support/ports.ts';
import { buildRelease, commandOf, CREDENTIALS } from '../support/release.ts';
import { runCommand, urlset, useSite } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';
import {
	claimAll,
	contentOf,
	Filler,
	LATER_OPTIONS,
	nameOf,
	OPTIONS,
	pageOf,
	RECORD,
	SERVING,
} from './release-data.ts';

/** `hasLaterKinds`: it serves crawlers, and has checks, invalidations and adaptive cadence. */
const RELEASES = [
	{ commit: '25a37a3', hasLaterKinds: false },
	{ commit: 'c354927', hasLaterKinds: true },
];
const PAGES = ['small', 'large', 'repeated', 'requested', 'zipped'];
const STATES = {
	waiting: ['waiting', 'small', 'large', 'repeated', 'zipped', 'given-up'],
	ready: ['requested', 'one-off'],
	parked: ['gone', 'moved'],
	retrying: ['retrying'],
	leased: ['leased'],
};
/** The fields of an explanation that follow from stored data alone. */
const LASTING =
	`state nextRenderTime interval configuredInterval intervalSource fromSitemap requestedAt attempts retryAt
	lastOutcome lastError lastStatusCode redirectedTo lastEndedAt lastRenderedAt failingSince lastChange hits lastHitAt
	isDiscovered verdict`.split(/\s+/);
const JSON_ROUTES = `status export failures failing_hosts history pauses pages page_count invalidations crawler_log
	find?url=https://b.test/small explain?url=https://b.test/small`.split(/\s+/);

const presentCommand = commandOf(resolve('.'));
const commandsIn = (help) => help.split('Commands:')[1].match(/(?<=^ {2})(?!help)[\w-]+/gm);
const flagsIn = (help) => help.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm);
const metricsIn = (text) => text.match(/^# TYPE .*/gm);
const missingFrom = (present, expected) => expected.filter((name) => !present.includes(name));
const pick = (value, names) => Object.fromEntries(names.map((name) => [name, value[name]]));

/** All that `model` has of `value`, at every depth, so that a later release may add fields. */
function partLike(model, value) {
	if (typeof model !== 'object' || typeof value !== 'object' || !model || !value) return value;
	if (Array.isArray(value)) return value.map((item, index) => partLike(model[index], item));
	return Object.fromEntries(Object.keys(model).map((name) => [name, partLike(model[name], value[name])]));
}

const assertKeeps = (value, model) => assert.deepEqual(partLike(model, value), model);

/** The names of an answer's fields, and of those of the first item in each of its lists. */
function fieldsIn(answer) {
	return Object.entries(answer).flatMap(([name, value]) => {
		const item = Array.isArray(value) && typeof value[0] === 'object' ? value[0] : {};
		return [name, ...Object.keys(item).map((field) => `${name}.${field}`)];
	});
}

/** Harper stops without telling its threads, so a grant that is not yet in the journal would be forgotten. */
function untilJournaled(operationsPort, name) {
	const harper = { operation: (query) => runOperation(`http://127.0.0.1:${operationsPort}`, CREDENTIALS, query) };
	return until('the journal', async () =>
		(await journaledLeases(harper)).some(({ key }) => key.includes(pageOf(name).url)),
	);
}

for (const { commit, hasLaterKinds } of RELEASES) {
	describe(`the data of ${commit}, restored from a backup in another folder`, () => {
		const site = useSite();
		const folder = scratchFolder();
		const config = join(folder, 'options.yaml');
		const old = {};
		let release, releasedClient, queue, stop, url;
		const ask = (name) => crawl({ url }, pageOf(name).url);
		const explain = (name) => queue.explain(pageOf(name));

		async function serve(command, root, threads, [port, operationsPort, mqttPort]) {
			const ports = ['--port', port, '--operations-port', operationsPort, '--mqtt-port', mqttPort].map(String);
			stop = await command.serve(['--root', root, '--config', config, '--threads', String(threads), ...ports]);
			await until('the first sweep', async () => (await queue.status()).ranked);
		}

		async function fillWithData(options) {
			const filler = new Filler(queue, async (edits) => {
				writeFileSync(config, JSON.stringify({ ...options, ...edits }));
				await until('the options', async () => {
					const status = await queue.status();
					return Object.entries(edits).every(([name, value]) => status.options[name] === value);
				});
			});
			await queue.pause({ host: 'a.test' });
			site.files['/sitemap.xml'] = urlset(['one', 'two']);
			await filler.addRowsAndPages();
			if (hasLaterKinds) await filler.addLaterKinds();
			old.job = await filler.addOpenWork({ hasLaterKinds });
			await until('the sitemap', async () => (await queue.status()).sitemaps[0].succeededAt);
		}

		async function noteAnswers() {
			old.routes = Object.keys((await queue.call('openapi')).paths);
			const routes = JSON_ROUTES.filter((route) => old.routes.some((path) => path.endsWith(`/${route.split('?')[0]}`)));
			old.answers = Object.fromEntries(await Promise.all(routes.map(async (one) => [one, await queue.call(one)])));
			old.rows = old.answers.export.rows;
			old.explanations = await Promise.all(old.rows.map((row) => queue.explain(row)));
			old.metrics = await queue.metrics();
			old.headers = {};
			for (const name of PAGES) old.headers[name] = await validatorsOf(name);
		}

		async function validatorsOf(name) {
			const answer = await queue.page(pageOf(name));
			await answer.arrayBuffer();
			return pick(Object.fromEntries(answer.headers), ['etag', 'last-modified', 'x-rendered-at', 'content-type']);
		}

		before(async () => {
			const built = buildRelease(commit);
			release = commandOf(built);
			releasedClient = await import(join(built, 'dist/client/index.js'));
			const ports = await reservePorts('127.0.0.1');
			url = `http://127.0.0.1:${ports[0]}`;
			queue = new releasedClient.QueueClient({ url, ...CREDENTIALS });
			const sitemaps = [{ url: `${site.url}/sitemap.xml`, refreshInterval: '1s' }];
			const options = { ...OPTIONS, ...(hasLaterKinds && LATER_OPTIONS), sitemaps };
			writeFileSync(config, JSON.stringify(options));
			await serve(release, join(folder, 'first'), 1, ports);
			await fillWithData(options);
			await noteAnswers();
			await untilJournaled(ports[1], 'leased');
			await stop();

			// These are the runbook's steps.
			execFileSync('tar', ['-czf', 'backup.tgz', '-C', 'first', '.'], { cwd: folder });
			rmSync(join(folder, 'first'), { recursive: true });
			mkdirSync(join(folder, 'second'));
			execFileSync('tar', ['-xzf', 'backup.tgz', '-C', 'second'], { cwd: folder });
			// Every option of the release, at the value that it reported, must still be accepted. It reports no token.
			const reported = old.answers.status.options;
			writeFileSync(config, JSON.stringify({ ...reported, serving: { ...reported.serving, ...SERVING } }));
			site.answers.length = 0;
			await serve(presentCommand, join(folder, 'second'), 2, ports);
		});
		after(async () => {
			await stop?.();
			rmSync(folder, { recursive: true, force: true });
		});

		test('has every row, and leaves the old folder alone', async () => {
			assert.equal(old.rows.length, hasLaterKinds ? 23 : 14);
			assertKeeps((await queue.call('export')).rows, old.rows);
			assert.ok(!existsSync(join(folder, 'first')));
		});

		test('explains each row as the release did, in every state', async () => {
			for (const [state, names] of Object.entries(STATES))
				for (const name of names) assert.equal((await explain(name)).state, state, name);
			for (const was of old.explanations) {
				const lasting = ['url', ...LASTING.filter((name) => name in was)];
				assertKeeps(await queue.explain(was), pick(was, lasting));
			}
			const { failures } = await queue.call('failures');
			assert.deepEqual(missingFrom(failures.map(nameOf), ['given-up', 'retrying']), []);
			assertKeeps(failures, old.answers.failures.failures);
		});

		test('has its pages, small, large and compressed, and their validators', async () => {
			for (const name of PAGES) {
				assert.equal(await (await queue.page(pageOf(name))).text(), contentOf(name));
				assert.deepEqual(await validatorsOf(name), old.headers[name]);
			}
		});

		if (hasLaterKinds) {
			test('lists its pages and its invalidations as the release did', async () => {
				const lasting = ['cacheKey', 'nextRenderTime', 'renderedAt', 'hits'];
				const listed = ({ pages }) => pages.map((page) => pick(page, lasting));
				assert.deepEqual(listed(await queue.pages()), listed(old.answers.pages));
				for (const state of ['discovered', 'suspect'])
					assert.deepEqual((await queue.pages({ state })).pages.map(nameOf), [state]);
				assert.equal(old.answers.invalidations.invalidations.length, 2);
				assertKeeps(await queue.invalidations(), old.answers.invalidations.invalidations);
			});

			test('has its hits, and adds to them', async () => {
				assert.equal((await explain('small')).hits, 3);
				await ask('small');
				await until('the fourth hit', async () => (await explain('small')).hits === 4);
			});

			test('gives crawlers its verdicts, and the pages that they have not displaced', async () => {
				for (const [name, status] of Object.entries({ gone: 404, unknown: 404, moved: 301 }))
					assertKeeps({ name, ...(await ask(name)) }, { name, status, source: 'hit' });
				assert.equal((await ask('moved')).headers.location, pageOf('waiting').url);
				for (const name of ['noindex', 'doubted', 'suspect', 'discovered', 'adapted'])
					assertKeeps(await ask(name), { status: 200, source: 'hit', text: contentOf(name) });
			});

			test('serves an invalidated page as stale, and no purged one', async () => {
				assertKeeps(await ask('invalidated'), { status: 200, source: 'stale', text: contentOf('invalidated') });
				assert.equal(await queue.page(pageOf('purged')), undefined);
			});

			test('has its adapted cadence, and its hold of a host', async () => {
				const { interval, configuredInterval } = await explain('adapted');
				assert.notEqual(interval, configuredInterval);
				const { heldUntil } = (await queue.status()).hosts.find(({ host }) => host === 'held.test');
				assert.ok(heldUntil > Date.now() + 3_000_000, `held until ${heldUntil}`);
			});
		}

		test('gives crawlers its pages', async () => {
			for (const name of PAGES) assertKeeps(await ask(name), { status: 200, source: 'hit', text: contentOf(name) });
		});

		test('answers with the released routes, fields, options and metrics', async () => {
			assert.deepEqual(missingFrom(Object.keys((await queue.call('openapi')).paths), old.routes), []);
			for (const [route, was] of Object.entries(old.answers)) {
				const answer = await queue.call(route);
				// A list of what has happened since the start may be empty.
				const isUnknown = (field) => field.includes('.') && answer[field.split('.')[0]]?.length === 0;
				const missing = missingFrom(fieldsIn(answer), fieldsIn(was)).filter((field) => !isUnknown(field));
				assert.deepEqual(missing, [], route);
			}
			const [{ options }, reported] = [await queue.status(), old.answers.status.options];
			assert.deepEqual(missingFrom(Object.keys(options), Object.keys(reported)), []);
			// An option that was null follows today's default.
			assertKeeps(options, Object.fromEntries(Object.entries(reported).filter(([, value]) => value !== null)));
			// A figure is left out until it is known, and some need a render or a census.
			const names = metricsIn(old.metrics).filter((line) => !/slots_needed|drain_seconds/.test(line));
			let missing;
			const isWhole = async () => (missing = missingFrom(metricsIn(await queue.metrics()), names)).length === 0;
			await until('the metrics', isWhole).catch(() => assert.deepEqual(missing, []));
		});

		test('has its pause and its lease, and grants just what was owed', async () => {
			const owed = ['one-off', 'requested', ...(hasLaterKinds ? ['invalidated', 'purged'] : [])];
			const jobs = await claimAll(queue, owed.length);
			assert.deepEqual(jobs.map(nameOf).toSorted(), owed.toSorted());
			assert.deepEqual(await queue.claim(), []);
			assert.deepEqual((await queue.pause({ host: 'c.test' })).pausedHosts.toSorted(), ['a.test', 'c.test']);
			assert.equal((await queue.extend([old.job.id]))[0].status, 'accepted');
			for (const job of [old.job, ...jobs]) {
				const name = nameOf(job);
				const result = { id: job.id, outcome: 'rendered', statusCode: 200 };
				assert.equal(await queue.jobResult(result, contentOf(`new ${name}`)), 'accepted');
				assert.equal(await (await queue.page(job)).text(), contentOf(`new ${name}`));
				if (name !== 'one-off') assertKeeps(await ask(name), { source: 'hit', text: contentOf(`new ${name}`) });
			}
			await assert.rejects(explain('one-off'), { status: 404 });
		});

		if (hasLaterKinds) {
			test('sends its record with a check, which can confirm the page', async () => {
				await queue.schedule([{ ...pageOf('recorded'), nextRenderTime: Date.now() }]);
				const [job] = await claimAll(queue, 1, { checks: true });
				assert.deepEqual(job.check.record, RECORD);
				const verified = { outcome: 'rendered', statusCode: 200, record: RECORD, inputsUnchanged: true };
				const [result, content] = job.check.verify ? [verified, contentOf('recorded')] : [{ outcome: 'unchanged' }];
				assert.equal(await queue.jobResult({ id: job.id, ...result }, content), 'accepted');
				assert.equal((await queue.status()).checks.unchanged, 1);
				assertKeeps(await ask('recorded'), { source: 'hit', text: contentOf('recorded') });
			});

			test("finds its record by a changed input, and does not trust the release's check of it", async () => {
				const { unknown } = await queue.call('changed', { inputs: [RECORD.inputs[1].url] });
				await until('all other pages', async () => (await queue.status()).pages?.stored === unknown + 1);
				const jobs = await claimAll(queue, 1, { checks: true });
				assert.deepEqual([jobs.map(nameOf), jobs[0].check.record], [['recorded'], undefined]);
				const result = { id: jobs[0].id, outcome: 'rendered', statusCode: 200, record: RECORD };
				assert.equal(await queue.jobResult(result, contentOf('recorded')), 'accepted');
			});
		}

		test('keeps the validators of a page that is rendered again with the same content', async () => {
			await queue.renderNow(pageOf('large'));
			const [{ id }] = await claimAll(queue, 1);
			assert.equal(await queue.jobResult({ id, outcome: 'rendered', statusCode: 200 }, contentOf('large')), 'accepted');
			const answer = await queue.page(pageOf('large'));
			assert.deepEqual([answer.headers.get('etag'), await answer.text()], [old.headers.large.etag, contentOf('large')]);
		});

		test('remembers that its sitemap has been read', async () => {
			assert.equal(await until('a refresh', () => site.answers[0]), '/sitemap.xml 304');
		});

		test("has the released client's exports and methods, and the released commands and flags", async () => {
			const client = await import('harper-render-sweep/client');
			const methodsOf = ({ QueueClient }) => Object.getOwnPropertyNames(QueueClient.prototype);
			assert.deepEqual(missingFrom(Object.keys(client), Object.keys(releasedClient)), []);
			assert.deepEqual(missingFrom(methodsOf(client), methodsOf(releasedClient)), []);
			const commands = commandsIn(release.help());
			assert.ok(commands.length >= 12);
			assert.deepEqual(missingFrom(commandsIn(presentCommand.help()), commands), []);
			for (const name of commands)
				assert.deepEqual(missingFrom(flagsIn(presentCommand.help(name)), flagsIn(release.help(name))), [], name);
		});

		test("takes work from the command line, and serves the release's worker", async () => {
			const page = pageOf('new');
			assert.equal((await runCommand(['render-now', page.url, '--device', 'desktop', '--url', url])).status, 0);
			const worker = { nodes: [url], ...CREDENTIALS, untilIdle: true, render: async () => '<p>new</p>' };
			assert.equal((await releasedClient.runWorker(worker)).completed, 1);
			assert.equal(await (await queue.page(page)).text(), '<p>new</p>');
		});

		test("takes the release's requests that change something", async () => {
			assertKeeps(await queue.call('retry', { cacheKeys: ['https://b.test/given-up|desktop'] }), { queued: 1 });
			const [job] = await claimAll(queue, 1);
			assertKeeps([nameOf(job), await queue.release([job.id])], ['given-up', [{ status: 'accepted' }]]);
			assertKeeps(await queue.remove([pageOf('small')]), { removed: 1 });
			assert.equal(await queue.page(pageOf('small')), undefined);
			assertKeeps(await queue.resume({ host: 'c.test' }), { pausedHosts: ['a.test'] });
			assertKeeps(await queue.sweep({ full: true }), { truncated: false });
			if (!hasLaterKinds) return;
			await queue.invalidate({ match: '/large' });
			assert.equal((await ask('large')).source, 'stale');
			const body = JSON.stringify({ prerenderToken: TOKEN, url: pageOf('zipped').url });
			const { text } = await crawl({ url }, 'recache', { method: 'POST', body });
			assertKeeps(JSON.parse(text), { queued: 1, skipped: [] });
			assertKeeps(await queue.dropOrphans(), { dropped: 2 });
		});

		test('keeps its limits while the options file is empty or broken', async () => {
			for (const [text, problem] of [
				['', /is empty/],
				['hostLimits: {', /is not valid YAML/],
			]) {
				writeFileSync(config, text);
				await until('the problem', async () => {
					const { options, optionsProblem } = await queue.status();
					assert.equal(options.hostLimits['b.test'].concurrency, 50);
					return problem.test(optionsProblem);
				});
			}
		});
	});
}
