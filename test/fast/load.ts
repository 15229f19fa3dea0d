import asyncHooks from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { testFiles } from '../../scripts/test-files.js';

/** Runs the test files in this process, since a process for each would spend a second on loading the plugin. */
export async function loadTests(...targets) {
	// node:test follows every promise, to learn which suite declares a test. Once all are declared, that only costs time.
	const { createHook } = asyncHooks;
	const hooks = [];
	asyncHooks.createHook = (callbacks) => hooks[hooks.push(createHook(callbacks)) - 1];
	await Promise.all(testFiles(targets).map((path) => import(pathToFileURL(path).href)));
	await setImmediate();
	for (const hook of hooks) hook.disable();
}
