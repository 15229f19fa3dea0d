import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { parseOptions } from '../../protocol/options.ts';

const read = (path) => readFileSync(join(PACKAGE_DIRECTORY, path), 'utf8');
const inFolder = (folder) => readdirSync(join(PACKAGE_DIRECTORY, folder));
const PAGES = inFolder('docs')
	.filter((file) => file.endsWith('.md'))
	.map((file) => `docs/${file}`);

/** The code at the start of each list item, up to the colon before its description. */
const itemsOf = (text) =>
	[...text.matchAll(/^- (.*?)(?:: .*)?$/gm)].flatMap(([, names]) => names.match(/`[^`]+`/g) ?? []);
const flagsIn = (items) => items.flatMap((item) => item.match(/--[a-z][a-z-]*/g) ?? []);
const anchorsOf = (text) =>
	[...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
		title
			.toLowerCase()
			.replaceAll(/[^\w -]/g, '')
			.replaceAll(' ', '-'),
	);

test('docs/cli.md lists every command, and each of its flags once', async () => {
	const [introduction, ...sections] = read('docs/cli.md').split('\n## ');
	const overview = itemsOf(introduction);
	const shared = flagsIn([introduction.slice(introduction.indexOf('All but'))]);
	for (const file of inFolder('cli/commands')) {
		const { command } = await import(`../../cli/commands/${file}`);
		const name = command.name();
		const entry = overview.find((cell) => cell.match(/[a-z-]+/)[0] === name);
		assert.ok(entry, `${name} is not listed`);
		const section = sections.find((text) => text.startsWith(`${name}\n`)) ?? '';
		const listed = [
			...(['serve', 'recipe-lists', 'try'].includes(name) ? [] : shared),
			...flagsIn([entry, ...itemsOf(section)]),
		];
		assert.deepEqual(listed.toSorted(), command.options.map(({ long }) => long).toSorted(), name);
	}
});

test('docs/options.md lists every option', () => {
	const listed = read('docs/options.md')
		.split('## Options')[1]
		.match(/(?<=^- `)\w+/gm);
	assert.deepEqual(listed.toSorted(), Object.keys(parseOptions({})).toSorted());
});

test('every link within the manual leads somewhere, and the README names every page', () => {
	const broken = ['README.md', 'CHANGELOG.md', 'test/README.md', ...PAGES].flatMap((page) =>
		[...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
			.filter(([, path, anchor]) => {
				const target = path === '' ? page : join(dirname(page), path);
				return !existsSync(join(PACKAGE_DIRECTORY, target)) || (anchor && !anchorsOf(read(target)).includes(anchor));
			})
			.map(([link]) => `${page}: ${link}`),
	);
	assert.deepEqual(broken, []);
	assert.deepEqual(
		PAGES.filter((page) => !read('README.md').includes(`(${page})`)),
		[],
	);
});
