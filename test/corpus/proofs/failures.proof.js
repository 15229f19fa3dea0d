import { useRenderer } from '../../renderer/support.ts';
import { assertFacts, hasFailed, NO_RULE } from './pages.js';
import { assertWhole, everyRequest, OPTIONS, proof, withFault, withReferences } from './support.js';

proof('failures', 'With each request failed in turn, a render fails or is whole', () => {
	const renderUrl = useRenderer(OPTIONS);
	return async (context, definition) => {
		const shared = await withReferences(definition);
		const render = (id) => renderUrl(shared.site.urlOf(id), NO_RULE);
		for (const request of await everyRequest(shared.site, render)) {
			const faults = request.role === 'api' ? [{ status: 503 }, { reset: true }] : [{ status: 503 }];
			for (const fault of faults) {
				await context.test(`${request.key}: ${fault.status ?? 'reset'}`, async (test) => {
					const result = await withFault(shared.site, request, fault, () => render(request.id));
					if (hasFailed(result)) test.diagnostic(`failed: ${result.error ?? result.statusCode}`);
					// Without its stylesheet a page has its content in other lines.
					else if (request.type === 'css') assertFacts(result, shared.site, request.id);
					else await assertWhole(result, shared, request.id);
				});
			}
		}
	};
});
