import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { testFiles } from '../../scripts/test-files.js';
import { BUSY_V8_FLAGS } from '../../scripts/v8-flags.cjs';
import { declareTests } from '../support/declare.ts';

/** Runs the test files in this process, since a process for each would spend a second on loading the plugin. */
export function loadTests(...targets) {
	for (const flag of BUSY_V8_FLAGS) setFlagsFromString(flag);
	return declareTests(() => Promise.all(testFiles(targets).map((path) => import(pathToFileURL(path).href))));
}
