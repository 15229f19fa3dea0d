import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PACKAGE_DIRECTORY } from '../../../cli/package-directory.ts';
import type { HarperProcess, HarperSetup } from '../../../cli/serve/harper-process.ts';
import { ChildrenMeter, ownCpuMs } from './process-tree.ts';
import type { StockSetup } from './stock-worker.ts';

const CONCURRENCY = 4;
/** No name resolves, so neither browser reaches anything but loopback. */
const OFFLINE = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

/** The node that a renderer works for. */
export type Target = Pick<HarperProcess, 'url' | 'mqttUrl'> & { setup: Pick<HarperSetup, 'port' | 'credentials'> };

/** A line of `work --json`. */
export interface JobLine {
	url: string;
	outcome: string;
	renderTime?: number;
	detail?: string;
}

/** A renderer in a process of its own, whose CPU time and its browser's can be read. */
export class WorkerProcess {
	/** Those that have ended since the list was last emptied. The stock renderer lists none. */
	readonly jobs: JobLine[] | undefined;
	readonly #lines: string[] = [];
	readonly #child: ChildProcess;
	readonly #browsers: ChildrenMeter;

	/** `release` is the folder of a built release. */
	static ours(target: Target, chromium: string, release = PACKAGE_DIRECTORY): WorkerProcess {
		const flags = ['--url', target.url, '--json', '--concurrency', String(CONCURRENCY), '--no-sandbox'];
		const browser = ['--chromium', chromium, `--chromium-arg=${OFFLINE}`];
		return new WorkerProcess(target, [join(release, 'dist/cli/main.js'), 'work', ...flags, ...browser], {}, []);
	}

	static stock(target: Target, chromium: string, folder: string, cacheFolder: string): WorkerProcess {
		const setup: StockSetup = {
			folder,
			mqttUrl: target.mqttUrl,
			port: target.setup.port,
			concurrency: CONCURRENCY,
			chromiumArgs: [OFFLINE, '--no-sandbox'],
			cacheFolder,
		};
		const script = join(PACKAGE_DIRECTORY, 'dist/bench/queue-index/rendering/stock-worker.js');
		return new WorkerProcess(target, [script, JSON.stringify(setup)], { PUPPETEER_EXECUTABLE_PATH: chromium });
	}

	private constructor(target: Target, args: string[], env: NodeJS.ProcessEnv, jobs?: JobLine[]) {
		const { username, password } = target.setup.credentials;
		const child = spawn(process.execPath, args, {
			env: { ...process.env, HDB_ADMIN_USERNAME: username, HDB_ADMIN_PASSWORD: password, ...env },
		});
		const keep = (line: string): unknown =>
			jobs && line.startsWith('{"type":"job"') ? jobs.push(JSON.parse(line) as JobLine) : this.#lines.push(line);
		for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', keep);
		this.jobs = jobs;
		this.#child = child;
		this.#browsers = new ChildrenMeter(child.pid!);
	}

	/** With that of its browsers, past ones too. */
	cpuMs(): number {
		return this.ownCpuMs() + this.#browsers.cpuMs();
	}

	ownCpuMs(): number {
		return ownCpuMs(this.#pid());
	}

	#pid(): number {
		const { pid, exitCode } = this.#child;
		if (pid !== undefined && exitCode === null) return pid;
		throw new Error(`the renderer stopped:\n${this.#lines.slice(-10).join('\n')}`);
	}

	/** Stops the process once `work` is done. */
	async during<Result>(work: (worker: WorkerProcess) => Promise<Result>): Promise<Result> {
		const stop = (): boolean => this.#child.kill();
		process.once('exit', stop);
		try {
			return await work(this);
		} finally {
			process.off('exit', stop);
			this.#browsers.stop();
			if (stop()) await once(this.#child, 'exit');
		}
	}
}
