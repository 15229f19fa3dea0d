import { useRenderer } from '../../renderer/support.ts';
import { NO_RULE } from './pages.js';
import { assertWhole, everyRequest, OPTIONS, proof, withFault, withReferences } from './support.js';

proof('delays', 'A page is whole with each request delayed in turn', () => {
	const renderUrl = useRenderer(OPTIONS);
	return async (context, definition) => {
		const shared = await withReferences(definition);
		const render = (id) => renderUrl(shared.site.urlOf(id), NO_RULE);
		for (const request of await everyRequest(shared.site, render)) {
			await context.test(request.key, async () => {
				const fault = { delayMs: request.role === 'api' ? 6000 : 2000 };
				await assertWhole(await withFault(shared.site, request, fault, () => render(request.id)), shared, request.id);
			});
		}
	};
});
