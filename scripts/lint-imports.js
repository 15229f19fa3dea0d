// An oxlint rule that holds each folder's imports to an allow-list. The lists are in .oxlintrc.json.
import { dirname, join, relative, sep } from 'node:path';

const ROOT = join(import.meta.dirname, '..');

/**
 * @param {string} path from the project's root
 * @param {string} place a file, a folder that ends in a slash, or the name of a group of those
 * @param {Record<string, string[]>} groups
 */
function isIn(path, place, groups) {
	if (place in groups) return groups[place].some((member) => isIn(path, member, groups));
	return place.endsWith('/') ? path.startsWith(place) : path === place;
}

/** @param {string} path */
function fromRoot(path) {
	return relative(ROOT, path).replaceAll(sep, '/');
}

const allowList = {
	meta: { schema: [{ type: 'object' }, { type: 'object' }] },
	create(context) {
		const file = fromRoot(context.filename);
		const [listsByPlace, groups] = context.options;
		const lists = Object.entries(listsByPlace);
		// A file in no listed place may import nothing, so a new folder has to be given its list.
		const [home, allowed] = lists.find(([place]) => isIn(file, place, groups)) ?? [file, []];
		const check = ({ source }) => {
			if (!source?.value?.startsWith('.')) return;
			const target = fromRoot(join(dirname(context.filename), source.value));
			if ([home, ...allowed].some((place) => isIn(target, place, groups))) return;
			const message = `${home} may not import ${target}. Its list in .oxlintrc.json has: ${allowed.join(', ') || 'nothing'}`;
			context.report({ node: source, message });
		};
		return {
			ImportDeclaration: check,
			ImportExpression: check,
			TSImportType: check,
			ExportNamedDeclaration: check,
			ExportAllDeclaration: check,
		};
	},
};

export default { meta: { name: 'imports' }, rules: { 'allow-list': allowList } };
