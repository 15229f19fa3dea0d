import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path of a program that some tests need, and the `skip` option of those tests. */
export function findProgram(name) {
	const path = process.env.PATH.split(delimiter)
		.map((folder) => join(folder, name))
		.find(existsSync);
	return { path, skip: path === undefined && `${name} is not on the PATH` };
}
