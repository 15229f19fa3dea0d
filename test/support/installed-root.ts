import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { findHarper } from '../../cli/serve/find-harper.ts';
import { HarperProcess } from '../../cli/serve/harper-process.ts';
import { relocateRoot } from '../../cli/serve/relocate.ts';
import { alone } from './ports.ts';

/** Harper writes the settings that it inherits into its root, so a root installed with any is of no use to other tests. */
const HARPER_SETTING = /^(ANALYTICS|APPLICATIONS|AUTHENTICATION|HTTP|LOGGING|MQTT|REPLICATION|STORAGE|THREADS)_/;

/**
 * Fills a new root from one where the same Harper has installed itself, and has run no component. That saves making
 * new keys.
 */
export async function copyInstalledRoot(setup) {
	if (existsSync(join(setup.root, 'home'))) return;
	const folder = join(PACKAGE_DIRECTORY, '.local/installed', nameOf(setup));
	if (!existsSync(folder)) {
		if (Object.keys(process.env).some((name) => HARPER_SETTING.test(name))) return;
		await alone(async () => existsSync(folder) || install(setup, folder));
	}
	cpSync(folder, setup.root, { recursive: true, force: false });
	relocateRoot(setup.root);
}

function nameOf({ host, credentials }) {
	const { command, args } = findHarper();
	const program = args[0] ?? command;
	const facts = [program, statSync(program, { throwIfNoEntry: false })?.mtimeMs, host, credentials];
	return createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 16);
}

async function install({ host, port, operationsPort, mqttPort, credentials }, folder) {
	mkdirSync(dirname(folder), { recursive: true });
	const root = mkdtempSync(`${folder}-`);
	const harper = await HarperProcess.spawn({ root, host, port, operationsPort, mqttPort, credentials, threads: 1 });
	await harper.whenStarted().finally(() => harper.stop());
	publishFolder(root, folder);
}

/** Gives a finished folder its name, unless another test's process has been quicker. */
export function publishFolder(draft, folder) {
	try {
		renameSync(draft, folder);
	} catch (error) {
		if (!existsSync(folder)) throw error;
		rmSync(draft, { recursive: true });
	}
}
