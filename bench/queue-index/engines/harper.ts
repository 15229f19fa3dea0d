import { appendFileSync, cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_DIRECTORY } from '../../../cli/package-directory.ts';
import { basicAuthorization, credentialsOfRoot } from '../../../cli/serve/credentials.ts';
import { componentDirectory, HarperProcess } from '../../../cli/serve/harper-process.ts';
import { pickPorts } from '../../../cli/serve/ports.ts';
import { stageOptions, stagePlugin } from '../../../cli/serve/stage.ts';
import { Connection } from '../../../client/connection.ts';
import { parseOptions } from '../../../protocol/options.ts';
import type { BaseOptions } from '../features.ts';
import type { Order, Outcome } from '../inside/component.ts';
import { until } from '../inside/measuring.ts';
import type { TaskName } from '../inside/tasks.ts';
import { Engine, Missing } from './engine.ts';

export type Stage = (directory: string, options: object) => void;

const HOST = '127.0.0.1';
const INSIDE = 'bench/queue-index/inside';

/** The Harper that `serve` would pick, with the plugin at its default options but for `base`. */
export class HarperEngine extends Engine {
	readonly threads: number;
	readonly process: HarperProcess;
	readonly connection: Connection;
	readonly authorization: string;
	readonly base: BaseOptions;
	#options: object = {};

	static open(root: string, threads: number, base: BaseOptions): Promise<HarperEngine> {
		return HarperEngine.#start(root, threads, base, stage, (engine) => engine.onAll('describe'));
	}

	/** It has the plugin's routes, and none of the benchmark's tasks. */
	static openRelease(root: string, threads: number, stageRelease: Stage): Promise<HarperEngine> {
		const stageDefaults: Stage = (directory) => stageRelease(directory, {});
		return HarperEngine.#start(root, threads, { rules: [] }, stageDefaults, (engine) =>
			engine.connection.call('status'),
		);
	}

	static async #start(
		root: string,
		threads: number,
		base: BaseOptions,
		stageIn: Stage,
		ask: (engine: HarperEngine) => Promise<unknown>,
	): Promise<HarperEngine> {
		mkdirSync(root, { recursive: true });
		stageIn(componentDirectory(root), base);
		const [port, operationsPort, mqttPort] = await pickPorts(HOST, [0, 0, 0]);
		const setup = { root, host: HOST, port, operationsPort, mqttPort, threads, credentials: credentialsOfRoot(root) };
		const engine = new HarperEngine(await HarperProcess.spawn(setup), base);
		try {
			await engine.process.whenServing();
			await ask(engine);
		} catch (error) {
			await engine.close();
			throw error;
		}
		return engine;
	}

	private constructor(process: HarperProcess, base: BaseOptions) {
		super();
		this.base = base;
		this.process = process;
		this.threads = process.setup.threads;
		this.connection = new Connection({ url: process.url, ...process.setup.credentials });
		this.authorization = basicAuthorization(process.setup.credentials);
	}

	async name(): Promise<string> {
		const { version } = await this.process.operation<{ version: string }>({ operation: 'registration_info' });
		return `Harper ${version}`;
	}

	close(): Promise<void> {
		return this.process.stop();
	}

	/** Runs `work` with these options added to those in force. */
	async withOptions<Result>(added: object, work: () => Promise<Result>): Promise<Result> {
		const before = this.#options;
		await this.setOptions({ ...before, ...added });
		return work().finally(() => this.setOptions(before));
	}

	/** Edits the staged config.yaml, as an operator would, and waits for every thread to follow. */
	async setOptions(added: object): Promise<void> {
		this.#options = added;
		const options = { ...this.base, ...added };
		stageOptions(componentDirectory(this.process.setup.root), options);
		const expected = JSON.stringify(parseOptions(options));
		await until('the new options', async () => (await this.onAll('options')).every((found) => found === expected));
	}

	async hasRoute(route: string): Promise<boolean> {
		const answer = await fetch(`${this.process.url}/render_queue/${route}`, {
			headers: { authorization: this.authorization },
		});
		return !(await answer.text()).includes('there is no route');
	}

	async requireRoute(route: string): Promise<void> {
		if (!(await this.hasRoute(route))) throw new Missing(`this build has no ${route} route`);
	}

	protected async send(thread: number, task: TaskName, input: unknown): Promise<unknown> {
		const answer = await fetch(`${this.process.url}/bench/task`, {
			method: 'POST',
			// A kept connection may be closed under us by a thread that a task held up for long.
			headers: { authorization: this.authorization, connection: 'close' },
			body: JSON.stringify({ thread, task, input } satisfies Order),
		});
		if (!answer.ok)
			throw new Error(`The benchmark's component did not load (${answer.status}):\n${this.process.output}`);
		const { output, error } = (await answer.json()) as Outcome;
		if (error !== undefined) throw new Error(`${task} failed inside Harper: ${error}`);
		return output;
	}
}

/** The plugin's own entry imports the benchmark's, so both see the same modules and the same runtime. */
function stage(directory: string, options: object): void {
	stagePlugin(directory, options);
	cpSync(join(PACKAGE_DIRECTORY, 'dist', INSIDE), join(directory, 'dist', INSIDE), { recursive: true });
	appendFileSync(join(directory, 'dist/resources/mounted.js'), `\nimport '../${INSIDE}/component.js';\n`);
}
