import { pathToFileURL } from 'node:url';
import { testFiles } from '../../scripts/test-files.js';
import { declareTests } from '../support/declare.ts';

/** Runs the test files in this process, since a process for each would spend a second on loading the plugin. */
export function loadTests(...targets) {
	return declareTests(() => Promise.all(testFiles(targets).map((path) => import(pathToFileURL(path).href))));
}
