import { pathToFileURL } from 'node:url';
import { declareTests } from './declare.ts';

/** Runs these test files in turn. The suite around each keeps the file's top-level hooks to itself. */
export function runLane(paths) {
	return declareTests(async () => {
		const [{ describe }, { keepBetweenSuites }] = await Promise.all([import('node:test'), import('./kept.ts')]);
		keepBetweenSuites();
		const declare = (path) =>
			new Promise((resolve) => describe(path, () => import(pathToFileURL(path).href).finally(resolve)));
		await Promise.all(paths.map(declare));
	});
}
