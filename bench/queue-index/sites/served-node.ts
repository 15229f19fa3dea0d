import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { credentialsOfRoot } from '../../../cli/serve/credentials.ts';
import { pickPorts } from '../../../cli/serve/ports.ts';
import { runOperation } from '../../../cli/serve/harper-process.ts';
import { QueueClient } from '../../../client/index.ts';
import { MINUTE_MS } from '../../../protocol/limits.ts';
import type { Bench } from '../bench.ts';
import { until } from '../inside/measuring.ts';
import { cpuMs, processTree } from '../rendering/process-tree.ts';
import type { Target } from '../rendering/workers.ts';

const HOST = '127.0.0.1';
/** With serving on, pages are stored as crawlers get them. */
const SERVING = { hosts: [`${HOST}:*`], tokens: ['a-token-for-the-benchmark'] };

/** `render-sweep serve` of any release, with nothing of the benchmark inside it. */
export class ServedNode implements Target {
	readonly url: string;
	readonly mqttUrl: string;
	readonly setup: Target['setup'];
	readonly client: QueueClient;
	readonly #child: ChildProcess;

	static async during<Result>(
		bench: Bench,
		release: string,
		options: object,
		work: (node: ServedNode) => Promise<Result>,
	): Promise<Result> {
		const { plan, report, scratch } = bench;
		const root = mkdtempSync(join(scratch, 'node-'));
		const config = `${root}.yaml`;
		writeFileSync(config, stringify({ serving: SERVING, ...options }));
		const [port, operationsPort, mqttPort] = await pickPorts(HOST, [0, 0, 0]);
		const credentials = credentialsOfRoot(root);
		const flags = {
			root,
			config,
			port,
			'operations-port': operationsPort,
			'mqtt-port': mqttPort,
			threads: plan.threads,
		};
		const args = [
			join(release, 'dist/cli/main.js'),
			'serve',
			...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
		];
		const env = { ...process.env, HDB_ADMIN_USERNAME: credentials.username, HDB_ADMIN_PASSWORD: credentials.password };
		const child = spawn(process.execPath, args, { env });
		const stop = (): boolean => child.kill();
		process.once('exit', stop);
		try {
			await untilServing(child);
			const { version } = await runOperation<{ version: string }>(`http://${HOST}:${operationsPort}`, credentials, {
				operation: 'registration_info',
			});
			report.notes = [...new Set([...report.notes, noteOn(version)])];
			return await work(new ServedNode(child, { port, credentials }, mqttPort));
		} finally {
			process.off('exit', stop);
			if (stop()) await once(child, 'exit');
		}
	}

	private constructor(child: ChildProcess, setup: Target['setup'], mqttPort: number) {
		this.#child = child;
		this.setup = setup;
		this.url = `http://${HOST}:${setup.port}`;
		this.mqttUrl = `mqtt://${HOST}:${mqttPort}`;
		this.client = new QueueClient({ url: this.url, ...setup.credentials });
	}

	cpuMs(): number {
		return cpuMs(processTree(this.#child.pid!));
	}
}

function noteOn(version: string): string {
	const warning = version.startsWith('4') ? ', whose licence forbids publishing their figures' : '';
	return `The real-framework sites ran on Harper ${version}${warning}.`;
}

async function untilServing(child: ChildProcess): Promise<void> {
	let output = '';
	for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (output += text));
	await until(
		'the node to start',
		() => output.includes('Serving http') || child.exitCode !== null,
		100,
		3 * MINUTE_MS,
	);
	if (child.exitCode !== null) throw new Error(`The node stopped while starting:\n${output}`);
}
