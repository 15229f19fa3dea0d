import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { basicAuthorization } from '../../cli/serve/credentials.ts';
import { componentDirectory, HarperProcess } from '../../cli/serve/harper-process.ts';
import { stageOptions } from '../../cli/serve/stage.ts';
import { parseOptions } from '../../protocol/options.ts';
import { isDeepStrictEqual } from 'node:util';
import { exchange } from './exchange.ts';
import { copyInstalledRoot } from './installed-root.ts';
import { keepOrDestroy } from './kept.ts';
import { reservePorts } from './ports.ts';
import { stageForTest } from './stage.ts';
import { until } from './wait.ts';

// Harper would run far slower under coverage, for a staged copy that the report cannot use.
delete process.env.NODE_V8_COVERAGE;

const ANSWER_TIMEOUT_MS = 90_000;
const SHARED_MODULES = ['renewal-component.js', 'feed-component.js', '../store/component.js', 'store-suite.ts'].map(
	(path) => join(import.meta.dirname, path),
);

export const ADMIN = { username: 'admin', password: 'test-password' };
export const SCHEDULE = { database: 'render_schedule', table: 'RenderSchedule' };

/** An empty folder inside the checkout. */
export function scratchFolder() {
	const parent = join(PACKAGE_DIRECTORY, '.local/test');
	mkdirSync(parent, { recursive: true });
	return mkdtempSync(join(parent, 'run-'));
}

function requestOf(body, { user = ADMIN, headers = {}, ...init } = {}) {
	const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
	return {
		method: body === undefined ? 'GET' : 'POST',
		headers: { connection: 'close', ...(user && { authorization: basicAuthorization(user) }), ...headers },
		body: isRaw ? body : JSON.stringify(body),
		signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
		...init,
	};
}

/** A real Harper, `$HARPER_BIN` or the embedded one, with two threads and `authorizeLocal` off. */
export class TestHarper {
	/** `stage(root)` may put other components there, in place of the plugin alone. */
	constructor({ options = {}, threads = 2, host = '127.0.0.1', root = scratchFolder(), stage, extras } = {}) {
		Object.assign(this, { options, threads, host, root, extras });
		if (stage) stage(root);
		else stageForTest(root, options);
	}

	get setup() {
		const [port, operationsPort, mqttPort] = this.ports;
		const { root, host, threads } = this;
		return { root, host, port, operationsPort, mqttPort, threads, credentials: ADMIN, ...this.extras };
	}

	/** Starts Harper, on the same ports as before if it has run already. */
	async spawn() {
		this.ports ??= await reservePorts(this.host);
		// A node of a cluster needs keys and an address of its own.
		if (this.host === '127.0.0.1' && !this.extras?.replicationUrl) await copyInstalledRoot(this.setup);
		this.process = await HarperProcess.spawn(this.setup);
		this.url = this.process.url;
	}

	async start() {
		await this.spawn();
		await this.process.whenServing();
		await this.untilSwept();
		return this;
	}

	untilSwept() {
		return this.untilStatus('the first sweep', (status) => status.lastSweep !== null && status.status !== 'unready');
	}

	async restart(signal = 'SIGTERM') {
		await this.process.stop(signal);
		await this.start();
	}

	/** Harper's own rolling restart. It resolves once a new thread is sweeping and Harper has finished. */
	async restartWorkers() {
		const { job_id: id } = await this.operation({ operation: 'restart_service', service: 'http_workers' });
		await until(
			'the restart',
			async () => {
				const [job] = await this.operation({ operation: 'get_job', id }).catch(() => []);
				return job?.status === 'COMPLETE';
			},
			90_000,
		);
		await this.untilStatus('a sweeper', ({ ranked }) => ranked);
	}

	async isRunning() {
		return this.process !== undefined && (await Promise.race([this.process.exited, 'running'])) === 'running';
	}

	/** A step of renewal-component.js, where that is staged. */
	async renewalStep(step) {
		const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
		const { status, text } = await exchange(`${this.url}/renewal/${this.threads}/${step}`, { signal });
		assert.equal(status, 200, text);
		return JSON.parse(text);
	}

	async destroy() {
		await this.process?.stop('SIGKILL');
		rmSync(this.root, { recursive: true, force: true });
	}

	/** Each call has a connection of its own, so calls spread over Harper's threads. */
	request(route, body, init) {
		return fetch(`${this.url}/render_queue/${route}`, requestOf(body, init));
	}

	/** As `request`, but cheaper, and with the whole answer as it was sent. */
	exchange(route, body, init) {
		return exchange(`${this.url}/render_queue/${route}`, requestOf(body, init));
	}

	async call(route, body, init) {
		const { status, text } = await this.exchange(route, body, init);
		assert.equal(status, 200, `${route}: ${text}`);
		return JSON.parse(text);
	}

	/** Asserts that a request is refused with this status and a matching error. */
	async refuses(status, pattern, route, body, init) {
		const answer = await this.exchange(route, body, init);
		assert.equal(answer.status, status, `${route}: ${answer.text}`);
		assert.match(JSON.parse(answer.text).error, pattern);
	}

	untilStatus(what, isMet) {
		let answer;
		return until(what, async () => {
			answer = await this.exchange('status').catch(() => undefined);
			const status = answer?.status === 200 && JSON.parse(answer.text);
			return status && isMet(status) && status;
		}).catch((error) => {
			const seen = `Last status: ${answer?.text}\n${this.process?.output.slice(-2000) ?? ''}`;
			throw new Error(`${error.message}\n${seen}`, { cause: error });
		});
	}

	schedule(rows) {
		return this.call('schedule', { rows });
	}

	claim(limit = 1000, waitMs = 0) {
		return this.call('claim', { limit, waitMs });
	}

	/** Waits until `count` jobs have been granted. */
	async claimAll(count) {
		const jobs = [];
		await until(`${count} grants`, async () => jobs.push(...(await this.claim(count - jobs.length, 1000))) >= count);
		return jobs;
	}

	async report(jobs, result = {}) {
		const results = [jobs].flat().map(({ id }) => ({ id, outcome: 'rendered', ...result }));
		return (await this.call('results', { results })).results.map(({ status }) => status);
	}

	operation(operation) {
		return this.process.operation(operation);
	}

	/** Writes rows behind the plugin's back, through the operations API. */
	upsert(records) {
		return this.operation({ operation: 'upsert', ...SCHEDULE, records });
	}

	async row(cacheKey) {
		return (
			await this.operation({ operation: 'search_by_hash', ...SCHEDULE, ids: [cacheKey], get_attributes: ['*'] })
		)[0];
	}

	rows() {
		const everything = { search_attribute: 'cacheKey', search_value: '*', get_attributes: ['*'] };
		return this.operation({ operation: 'search_by_value', ...SCHEDULE, ...everything });
	}

	async addUser(username, role) {
		const roles = await this.operation({ operation: 'list_roles' });
		if (role !== 'renderer' && !roles.some((known) => known.role === role)) {
			await this.operation({ operation: 'add_role', role, permission: { super_user: false } });
		}
		await this.operation({ operation: 'add_user', role, username, password: 'their-password', active: true });
		return { username, password: 'their-password' };
	}

	/** Edits the staged config.yaml, and waits until the new options are in force. */
	async setOptions(edits) {
		const options = { ...this.options, ...edits };
		const expected = JSON.parse(JSON.stringify(parseOptions(options)));
		if (isDeepStrictEqual(options, this.optionsInForce ?? this.options)) return;
		stageOptions(componentDirectory(this.root), options);
		this.optionsInForce = options;
		await this.untilEveryThread('the options', (status) => isDeepStrictEqual(status.options, expected));
	}

	/** Waits until a run of status requests, which spread over the threads, all meet the condition. */
	untilEveryThread(what, isMet) {
		let streak = 0;
		return this.untilStatus(what, (status) => (streak = isMet(status) ? streak + 1 : 0) >= 15);
	}

	/** Puts back the options that it started with, and empties the table. Leases that are out stay out. */
	async reset() {
		await this.setOptions({});
		const ids = (await this.rows()).map(({ cacheKey }) => cacheKey);
		if (ids.length > 0) await this.operation({ operation: 'delete', ...SCHEDULE, ids });
		await this.untilStatus('an empty queue', (status) => status.due + status.retrying + status.invalid === 0);
	}
}

/** The Harper that the suites of this process take turns on, since a start costs seconds of processor time. */
class SharedHarper extends TestHarper {
	#isTaken = false;
	#mayLackMqtt = false;

	constructor() {
		super({ stage: () => {} });
	}

	async take(options) {
		assert.ok(!this.#isTaken, 'another suite has the shared Harper; give this one `isShared: false`');
		this.#isTaken = true;
		Object.assign(this, { options, optionsInForce: options });
		if (!this.#mayLackMqtt && (await this.isRunning())) return this.#renew();
		this.#mayLackMqtt = false;
		await this.destroy();
		stageForTest(this.root, options, SHARED_MODULES);
		await this.start();
	}

	/** Harper 5.1.14 may then leave its MQTT port closed, so the next suite gets a new process. */
	restartWorkers() {
		this.#mayLackMqtt = process.env.HARPER_BIN !== undefined;
		return super.restartWorkers();
	}

	async giveBack() {
		this.#isTaken = false;
		await keepOrDestroy(this);
	}

	async #renew() {
		for (const { username } of await this.operation({ operation: 'list_users' })) {
			if (username !== ADMIN.username) await this.operation({ operation: 'drop_user', username });
		}
		stageOptions(componentDirectory(this.root), this.options);
		for (const step of ['stop', 'empty', 'start']) await this.renewalStep(step);
		this.process.output = '';
		await this.untilSwept();
	}
}

let shared;

/**
 * A Harper for the enclosing suite, on which the plugin has just started with these options, empty tables and no users.
 * A suite that sets anything but `options` gets a process of its own.
 */
export function useHarper({ options = {}, ...setup } = {}) {
	// Harper inherits the zone, so a date that it reads as local time is hours off.
	process.env.TZ = 'America/New_York';
	if (Object.keys(setup).length > 0) {
		const harper = new TestHarper({ options, ...setup });
		before(() => harper.start());
		after(() => harper.destroy());
		return harper;
	}
	shared ??= new SharedHarper();
	before(() => shared.take(options));
	after(() => shared.giveBack());
	return shared;
}
