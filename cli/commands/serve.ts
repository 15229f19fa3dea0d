import { availableParallelism } from 'node:os';
import { Command } from 'commander';
import { wholeNumber } from '../arguments.ts';
import { credentialsFromEnvironment } from '../serve/credentials.ts';
import type { HarperProcess } from '../serve/harper-process.ts';
import { joinCluster } from '../serve/join.ts';
import { servePlugin, type ServeSetup } from '../serve/serve-plugin.ts';
import { stopSignal } from '../signals.ts';

const port = wholeNumber(1, 65_535);

export const command = new Command('serve')
	.description('run Harper in the foreground, with the plugin loaded')
	.option('--root <dir>', "where Harper's data and the staged plugin go", '.local/harper')
	.option('--host <address>', "the address of every port, and the node's name", '127.0.0.1')
	.option('--port <port>', 'HTTP port', port, 9926)
	.option('--operations-port <port>', "port of Harper's operations API", port, 9925)
	.option('--mqtt-port <port>', 'MQTT port', port, 1883)
	.option(
		'--threads <count>',
		'Harper threads',
		wholeNumber(1, 256),
		Math.max(2, Math.min(8, availableParallelism() - 1)),
	)
	.option('--config <file>', "YAML file of options (default: the project's config.yaml)")
	.option('--join <url>', 'operations URL of a running node, to form a cluster with it and its peers')
	.action(serve);

async function serve(setup: ServeSetup): Promise<void> {
	if (setup.join !== undefined && !credentialsFromEnvironment()) {
		throw new Error("--join needs the cluster's administrator in HDB_ADMIN_USERNAME and HDB_ADMIN_PASSWORD");
	}
	const stop = stopSignal();
	let isServing = false;
	let harper: HarperProcess | undefined;
	try {
		harper = await servePlugin({ ...setup, onOutput: (text) => isServing && process.stderr.write(text) }, stop);
		stop.throwIfAborted();
		stop.addEventListener('abort', () => void harper?.stop());
		await harper.whenServing();
		const problems = setup.join === undefined ? [] : await joinCluster(harper, setup.join);
		for (const problem of problems) console.error(`Not connected to ${problem}`);
	} catch (error) {
		await harper?.stop();
		if (stop.aborted) return;
		throw error;
	}
	isServing = true;
	announce(harper);
	const status = await harper.exited;
	if (!stop.aborted) throw new Error(`Harper stopped by itself, with status ${status}`);
}

function announce({ url, operationsUrl, mqttUrl, setup }: HarperProcess): void {
	console.log(`Serving ${url}/render_queue/  (operations ${operationsUrl}, MQTT ${mqttUrl}, data ${setup.root})`);
	if (credentialsFromEnvironment()) return;
	const { username, password } = setup.credentials;
	console.log(`For the other commands:\n  export HDB_ADMIN_USERNAME=${username} HDB_ADMIN_PASSWORD=${password}`);
}
