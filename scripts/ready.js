// Installs what is missing and builds what is stale, so that every npm script works in a fresh clone.
// It prints to standard error only, which leaves standard output to the command that follows.
import { join } from 'node:path';
import { buildIfStale, runIfStale } from './stale.js';

process.chdir(join(import.meta.dirname, '..'));

runIfStale({
	doing: 'Installing packages',
	inputs: ['package-lock.json'],
	stamp: 'node_modules/.installed',
	// Unlike `npm ci`, this follows the lock without first deleting what is installed.
	// Every native module ships prebuilt, and the cache stays inside the checkout.
	command: [
		'npm',
		'install',
		'--no-save',
		'--include=dev',
		'--ignore-scripts',
		'--no-audit',
		'--no-fund',
		'--cache=.local/npm-cache',
	],
});

buildIfStale();
