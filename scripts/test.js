// Runs the test files under the given folders or files, or all of them. Node 20 cannot expand a glob itself.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const targets = process.argv.length > 2 ? process.argv.slice(2) : ['test'];
const files = targets
	.flatMap((target) =>
		statSync(target).isDirectory()
			? readdirSync(target, { recursive: true }).map((path) => join(target, path))
			: target,
	)
	.filter((path) => path.endsWith('.test.ts'));

// Most files start a Harper and then mostly wait, so two at a time suit even a small machine.
const flags = ['--import=tsx', '--test', '--test-concurrency=2', '--test-reporter=spec'];
const { status } = spawnSync(process.execPath, [...flags, ...files], { stdio: 'inherit' });
process.exit(status ?? 1);
