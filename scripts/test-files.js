import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/**
 * The test files among the given files and under the given folders. Node 20 cannot expand a glob itself.
 *
 * @param {string[]} targets
 * @returns {string[]}
 */
export function testFiles(targets) {
	return targets
		.flatMap((target) => (statSync(target).isDirectory() ? testFiles(entriesOf(target)) : target))
		.filter((path) => path.endsWith('.test.ts'));
}

/** @param {string} folder */
function entriesOf(folder) {
	const names = readdirSync(folder).filter((name) => name !== 'node_modules' && !name.startsWith('.'));
	return names.map((name) => join(folder, name));
}
