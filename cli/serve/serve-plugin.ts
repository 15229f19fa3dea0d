import { mkdirSync, readFileSync, watchFile } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import { messageOf } from '../../plugin/core/errors.ts';
import { parseOptions } from '../../plugin/core/options.ts';
import { asBlock, readOptionsBlock } from '../../plugin/settings.ts';
import { PACKAGE_DIRECTORY } from '../package-directory.ts';
import { credentialsFromEnvironment, credentialsOfRoot } from './credentials.ts';
import { takeFirstCopy } from './first-copy.ts';
import { componentDirectory, HarperProcess, type HarperSetup } from './harper-process.ts';
import { assertPortIsFree } from './ports.ts';
import { stageOptions, stagePlugin } from './stage.ts';

export interface ServeSetup extends Omit<HarperSetup, 'credentials'> {
	/** A YAML file of options alone. Without it, the project's config.yaml is followed. */
	config?: string;
}

const POLL_MS = 200;

/** Stages the plugin under the root, starts Harper on it, and passes on edits of the options. */
export async function servePlugin(setup: ServeSetup, signal?: AbortSignal): Promise<HarperProcess> {
	const root = resolve(setup.root);
	const source = setup.config ?? join(PACKAGE_DIRECTORY, 'config.yaml');
	const readOptions = (): object =>
		setup.config === undefined ? readOptionsBlock(source) : asBlock(parse(readFileSync(source, 'utf8')), source);
	const options = readOptions();
	parseOptions(options);
	// Staging again would pull the files from under a server that is already running here.
	await assertPortIsFree(setup.host, setup.port);

	mkdirSync(root, { recursive: true });
	const harperSetup = { ...setup, root, credentials: credentialsFromEnvironment() ?? credentialsOfRoot(root) };
	if (setup.join !== undefined) await takeFirstCopy({ ...harperSetup, join: setup.join }, signal);
	const staged = componentDirectory(root);
	stagePlugin(staged, options);
	watchFile(source, { interval: POLL_MS, persistent: false }, () => {
		try {
			stageOptions(staged, readOptions());
		} catch (error) {
			console.error(`${source} cannot be read, so the last good options stay: ${messageOf(error)}`);
		}
	});
	return HarperProcess.spawn(harperSetup);
}
