import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findChromium } from '../../../renderer/browser/find-chromium.ts';
import type { Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';

export function requireChromium({ plan }: Bench): string {
	if (plan.engine !== 'harper') throw new Missing('it goes over HTTP, so it needs --engine harper');
	if (process.platform !== 'linux') throw new Missing('it reads CPU time from /proc, so it needs Linux');
	const chromium = findChromium(plan.chromium);
	if (!chromium) throw new Missing('there is no Chromium; on Debian, run `apt-get install chromium-headless-shell`');
	return chromium;
}

export function findStockRenderer({ plan }: Bench): string | undefined {
	return builtFolder('--stock-renderer', plan.stockRenderer, 'dist/index.js');
}

export function findEarlierRelease({ plan }: Bench): string | undefined {
	return builtFolder('--release', plan.release, 'dist/renderer/page-script.js');
}

function builtFolder(flag: string, folder: string | undefined, file: string): string | undefined {
	if (folder === undefined) return undefined;
	if (existsSync(join(folder, file))) return resolve(folder);
	throw new Error(`${flag}: ${folder} has no ${file}`);
}
