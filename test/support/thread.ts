import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** Runs a TypeScript file on a real thread. A worker inherits no hooks, so it registers its own. */
export function startThread(url, workerData) {
	const hooks = JSON.stringify(import.meta.resolve('../../scripts/typescript.js'));
	const boot = `import(${hooks}).then(() => import(${JSON.stringify(String(url))}))`;
	return new Worker(boot, { eval: true, workerData, execArgv: [] });
}

export async function nextMessage(thread) {
	return (await once(thread, 'message'))[0];
}
