import { spawn, type ChildProcess } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unreachable } from '../../client/connection.ts';
import type { OptionsSource } from '../../protocol/options-file.ts';
import { basicAuthorization, type Credentials } from './credentials.ts';
import { findHarper } from './find-harper.ts';
import { assertPortIsFree } from './ports.ts';

export interface HarperSetup {
	/** An absolute path. Harper's data, components and home directory all go under it. */
	root: string;
	host: string;
	port: number;
	operationsPort: number;
	mqttPort: number;
	threads: number;
	credentials: Credentials;
	/** Where the plugin reads its options, if not in its staged config.yaml. */
	optionsSource?: OptionsSource;
	/** The operations URL of a node that this one is about to join. Until then it takes no row for its own. */
	join?: string;
	/** Where peers reach this node, if not at its operations port. */
	replicationUrl?: string;
	/** Gets everything that Harper prints. */
	onOutput?: (text: string) => void;
}

const START_TIMEOUT_MS = 120_000;
/** Harper 5.1 never says that it has started if a thread had to be started twice (HarperFast/harper#2312). */
const OTHER_THREADS_MS = 30_000;
const STOP_TIMEOUT_MS = 15_000;
const KEPT_OUTPUT_LENGTH = 20_000;

/** Where Harper looks for the component of this name. */
export function componentDirectory(root: string, name = 'harper-render-sweep'): string {
	return join(root, 'components', name);
}

/** A Harper that this process runs as its child, with whatever components are under its root. */
export class HarperProcess {
	readonly setup: HarperSetup;
	readonly url: string;
	readonly operationsUrl: string;
	readonly mqttUrl: string;
	/** Resolves to the exit status, or null after a signal. */
	readonly exited: Promise<number | null>;
	/** The last of what Harper printed. */
	output = '';
	readonly #child: ChildProcess;
	#startedBy = Infinity;
	#hasExited = false;

	static async spawn(setup: HarperSetup): Promise<HarperProcess> {
		for (const port of [setup.port, setup.operationsPort, setup.mqttPort]) await assertPortIsFree(setup.host, port);
		return new HarperProcess(setup);
	}

	private constructor(setup: HarperSetup) {
		const { command, args } = findHarper();
		const home = join(setup.root, 'home');
		mkdirSync(home, { recursive: true });
		this.setup = setup;
		this.url = `http://${address(setup.host, setup.port)}`;
		this.operationsUrl = `http://${address(setup.host, setup.operationsPort)}`;
		this.mqttUrl = `mqtt://${address(setup.host, setup.mqttPort)}`;
		this.#child = spawn(command, args, {
			cwd: home,
			env: environmentOf(setup, home),
			stdio: ['ignore', 'pipe', 'pipe'],
		});
		const keep = (text: string): void => {
			const output = this.output + text;
			// The first thread prints its settings once it has loaded.
			if (output.includes('Worker Threads:'))
				this.#startedBy = Math.min(this.#startedBy, Date.now() + OTHER_THREADS_MS);
			if (output.includes('successfully started')) this.#startedBy = 0;
			this.output = output.slice(-KEPT_OUTPUT_LENGTH);
			setup.onOutput?.(text);
		};
		for (const stream of [this.#child.stdout, this.#child.stderr]) stream?.setEncoding('utf8').on('data', keep);
		const killOnExit = (): boolean => this.#child.kill();
		process.once('exit', killOnExit);
		this.exited = new Promise<number | null>((resolve) => {
			this.#child.once('exit', resolve).once('error', (error) => {
				keep(`${error.message}\n`);
				resolve(1);
			});
		}).finally(() => {
			this.#hasExited = true;
			process.off('exit', killOnExit);
			// A killed Harper leaves this behind, and would not start again if the number were reused.
			if (this.#child.signalCode) rmSync(join(setup.root, 'hdb.pid'), { force: true });
		});
	}

	get pid(): number | undefined {
		return this.#child.pid;
	}

	/** Resolves once every thread has loaded. Harper's first thread answers while the others still are. */
	whenStarted(): Promise<void> {
		return this.#until(async () => Date.now() >= this.#startedBy);
	}

	/** Resolves once the plugin answers. Harper starts even if a component fails, so its own message proves nothing. */
	async whenServing(): Promise<void> {
		const headers = { authorization: basicAuthorization(this.setup.credentials) };
		await this.whenStarted();
		await this.#until(async () => {
			const answer = await fetch(`${this.url}/render_queue/status`, { headers }).catch(() => undefined);
			if (!answer) return false;
			const text = await answer.text();
			if (answer.ok) return true;
			// A node that is catching up with its peers can take a while to get its leases back.
			if (answer.headers.has('retry-after')) return false;
			if (answer.status === 401) throw new Error(`Harper at ${this.setup.root} was set up with other credentials`);
			throw new Error(`The plugin did not load: ${answer.status} ${text}\n${this.output}`);
		});
	}

	/** Runs one of Harper's operations as the administrator. */
	operation<Answer = unknown>(operation: object): Promise<Answer> {
		return runOperation(this.operationsUrl, this.setup.credentials, operation);
	}

	async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
		this.#child.kill(signal);
		const timer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_TIMEOUT_MS);
		await this.exited;
		clearTimeout(timer);
	}

	async #until(isReady: () => Promise<boolean>): Promise<void> {
		const deadline = Date.now() + START_TIMEOUT_MS;
		while (!this.#hasExited && Date.now() < deadline) {
			if (await isReady()) return;
			await sleep(100);
		}
		throw new Error(`Harper ${this.#hasExited ? 'stopped while starting' : 'did not start in time'}:\n${this.output}`);
	}
}

export async function runOperation<Answer>(url: string, credentials: Credentials, operation: object): Promise<Answer> {
	const headers = { authorization: basicAuthorization(credentials), 'content-type': 'application/json' };
	const answer = await fetch(url, { method: 'POST', headers, body: JSON.stringify(operation) }).catch(
		(error: unknown) => {
			throw unreachable(url, error);
		},
	);
	if (!answer.ok) throw new Error(`Harper refused an operation: ${answer.status} ${await answer.text()}`);
	return (await answer.json()) as Answer;
}

function address(host: string, port: number): string {
	return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

function environmentOf(setup: HarperSetup, home: string): NodeJS.ProcessEnv {
	const { host } = setup;
	const operations = address(host, setup.operationsPort);
	// One variable for each setting. With HARPER_SET_CONFIG every thread rewrites the file that the others are reading.
	const settings = {
		HTTP_PORT: address(host, setup.port),
		HTTP_SECUREPORT: 'null',
		OPERATIONSAPI_NETWORK_PORT: operations,
		OPERATIONSAPI_NETWORK_SECUREPORT: 'null',
		OPERATIONSAPI_NETWORK_DOMAINSOCKET: 'false',
		OPERATIONSAPI_NETWORK_CORS: 'false',
		MQTT_NETWORK_PORT: address(host, setup.mqttPort),
		MQTT_NETWORK_SECUREPORT: 'null',
		// With no port of its own, replication shares that of the operations API.
		REPLICATION_SECUREPORT: 'null',
		REPLICATION_URL: setup.replicationUrl ?? `ws://${operations}`,
		THREADS_COUNT: String(setup.threads),
		LOGGING_STDSTREAMS: 'true',
		LOCALSTUDIO_ENABLED: 'false',
	};
	// Harper 5 takes any text in these for true.
	const { AUTHENTICATION_AUTHORIZELOCAL: _authorizeLocal, DEV_MODE: _devMode, ...inherited } = process.env;
	return {
		...inherited,
		HOME: home,
		ROOTPATH: setup.root,
		TC_AGREEMENT: 'yes',
		// The `dev` defaults open a debugger, and make every loopback request a super user's.
		DEFAULTS_MODE: 'prod',
		HDB_ADMIN_USERNAME: setup.credentials.username,
		HDB_ADMIN_PASSWORD: setup.credentials.password,
		REPLICATION_HOSTNAME: host,
		NODE_HOSTNAME: host,
		RENDER_SWEEP_EXPECTS_PEERS: String(setup.join !== undefined),
		RENDER_SWEEP_OPTIONS_FILE: setup.optionsSource?.path,
		RENDER_SWEEP_OPTIONS_BLOCK: setup.optionsSource?.block,
		...settings,
	};
}
