import asyncHooks from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';

/**
 * `load` imports node:test and declares all of a process's tests. node:test follows every promise, to learn which suite
 * declares a test. Once all are declared, that only costs time.
 */
export async function declareTests(load) {
	const { createHook } = asyncHooks;
	const hooks = [];
	asyncHooks.createHook = (callbacks) => hooks[hooks.push(createHook(callbacks)) - 1];
	await load();
	await setImmediate();
	for (const hook of hooks) hook.disable();
}
