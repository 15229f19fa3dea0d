import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** Runs a TypeScript file on a real thread. A worker does not inherit tsx, so it registers its own. */
export function startThread(url, workerData) {
	const api = JSON.stringify(import.meta.resolve('tsx/esm/api'));
	const boot = `import(${api}).then(({ register }) => (register(), import(${JSON.stringify(String(url))})))`;
	return new Worker(boot, { eval: true, workerData, execArgv: [] });
}

export async function nextMessage(thread) {
	return (await once(thread, 'message'))[0];
}
