import { useRenderer } from '../../renderer/support.ts';
import { NO_RULE, PAGES } from './pages.js';
import { assertWhole, isChosen, OPTIONS, withReferences } from './support.js';

export function sameAsPlain(options) {
	const render = useRenderer({ ...OPTIONS, ...options });
	return async (context, definition) => {
		const shared = await withReferences(definition);
		for (const { name, id } of PAGES.filter((page) => isChosen(page.name))) {
			const result = () => render(shared.site.urlOf(id), NO_RULE);
			await context.test(name, async () => assertWhole(await result(), shared, id));
		}
	};
}
