import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';

const FORBIDDEN = {
	'protocol/a.ts': "export type { Row } from '../plugin/domain/row.ts';",
	'cli/commands/a.ts': "await import('../../plugin/app/settings.ts');",
	'client/worker/a.ts': "export * from '../../renderer/browser.ts';",
	'dashboard/a.ts': "export type Job = import('../client/types.ts').Job;",
	'plugin/jobs/a.ts': "import '../harper/store.ts';",
	'plugin/sweep/a.ts': "import '../memory/shm/lock.ts';",
	'plugin/domain/a.ts': "import '../../plugin/sync/writer.ts';",
	'plugin/unlisted/a.ts': "import '../domain/row.ts';",
};
const ALLOWED = {
	'client/worker/b.ts': "import '../types.ts';",
	'plugin/sweep/b.ts': "import '../memory/index.ts';",
	'plugin/app/b.ts': "import '../harper/store.ts';",
	'test/b.ts': "import '../plugin/memory/shm/lock.ts';",
};

test("the linter refuses each import that its folder's list does not have, and no other", (context) => {
	const root = realpathSync(mkdtempSync(join(tmpdir(), 'import-rules-')));
	context.after(() => rmSync(root, { recursive: true }));
	for (const path of ['.oxlintrc.json', 'package.json', 'scripts/lint-imports.js']) {
		cpSync(join(PACKAGE_DIRECTORY, path), join(root, path));
	}
	for (const [path, source] of Object.entries({ ...FORBIDDEN, ...ALLOWED })) {
		mkdirSync(dirname(join(root, path)), { recursive: true });
		writeFileSync(join(root, path), source);
	}
	const oxlint = join(PACKAGE_DIRECTORY, 'node_modules/.bin/oxlint');
	const { stdout } = spawnSync(oxlint, ['--format=json'], { cwd: root, encoding: 'utf8' });
	const refused = JSON.parse(stdout)
		.diagnostics.filter(({ code }) => code === 'imports(allow-list)')
		.map(({ filename }) => filename);
	assert.deepEqual(refused.toSorted(), Object.keys(FORBIDDEN).toSorted());
});
