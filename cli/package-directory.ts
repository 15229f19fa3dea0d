import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

const parent = resolve(import.meta.dirname, '..');

/** The root of this package, whether this file runs from its source or from dist/. */
export const PACKAGE_DIRECTORY = existsSync(join(parent, 'package.json')) ? parent : resolve(parent, '..');
