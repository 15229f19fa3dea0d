import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { scratchFolder } from '../support/harper.ts';
import { findProgram } from '../support/programs.ts';

const MANUAL = readFileSync(join(PACKAGE_DIRECTORY, 'docs/systemd.md'), 'utf8');
const UNITS = [...MANUAL.matchAll(/system\/([\w-]+\.service)`:\n\n```ini\n(.*?)```/gs)];

test("the manual's worker cannot read the node's data, and outlives its browser", () => {
	const [node, worker] = UNITS.map(([, , text]) => Object.fromEntries(text.split('\n').map((line) => line.split('='))));
	assert.notEqual(worker.User, node.User);
	for (const { User } of [node, worker]) assert.match(MANUAL, new RegExp(`^useradd .* ${User}$`, 'm'));
	assert.ok(node.ExecStart.includes(`--root /var/lib/${node.StateDirectory}/`));
	assert.deepEqual([node.StateDirectoryMode, worker.OOMPolicy], ['0700', 'continue']);
});

test("systemd finds no fault in the manual's units", { skip: findProgram('systemd-analyze').skip }, (context) => {
	const folder = scratchFolder();
	context.after(() => rmSync(folder, { recursive: true }));
	const paths = UNITS.map(([, name, text]) => {
		writeFileSync(join(folder, name), text.replace('/usr/local/bin/render-sweep', process.execPath));
		return join(folder, name);
	});
	const { status, stderr } = spawnSync('systemd-analyze', ['verify', ...paths], { encoding: 'utf8' });
	assert.deepEqual([paths.length, status, stderr], [2, 0, '']);
});
