import { useRenderer } from '../../renderer/support.ts';
import { hasFailed, NO_RULE } from './pages.js';
import { assertWhole, everyRequest, OPTIONS, proof, withFault, withReferences } from './support.js';

proof('failures', 'With each request failed in turn, a render fails or is whole', () => {
	const renderUrl = useRenderer(OPTIONS);
	return async (context, definition) => {
		const shared = await withReferences(definition);
		const render = (id) => renderUrl(shared.site.urlOf(id), NO_RULE);
		for (const request of await everyRequest(shared.site, render)) {
			// A style sheet is missed only once it has been seen to answer. Every other request fails a first render too.
			const answering = request.type === 'css' ? (await render(request.id)).endpoints.answered : [];
			const renderAgain = () =>
				renderUrl(shared.site.urlOf(request.id), { ...NO_RULE, history: { answering, dead: [] } });
			const faults = request.role === 'api' ? [{ status: 503 }, { reset: true }] : [{ status: 503 }];
			for (const fault of faults) {
				await context.test(`${request.key}: ${fault.status ?? 'reset'}`, async (test) => {
					const result = await withFault(shared.site, request, fault, renderAgain);
					if (hasFailed(result)) test.diagnostic(`failed: ${result.error ?? result.statusCode}`);
					else await assertWhole(result, shared, request.id);
				});
			}
		}
	};
});
