import assert from 'node:assert/strict';
import { compareData } from '../../../plugin/domain/kind.ts';
import { useRenderer } from '../../renderer/support.ts';
import { assertFound, assertUnchanged, changesTo, PAGES, watch } from './pages.js';
import { isChosen, OPTIONS, ownSite, proof, requestsOf } from './support.js';

proof('checks', 'A page is checked with no rule but `reads`, and a change of any input is found', () => {
	const render = useRenderer(OPTIONS);
	return async (context, definition) => {
		const site = await ownSite(context, definition);
		const edited = new Set();
		for (const page of PAGES.slice(0, 2)) {
			const look = watch(render, site, page.id);
			const step = (name, test) => isChosen(`${page.name}: ${name}`) && context.test(`${page.name}: ${name}`, test);
			const finds = (name, change) =>
				step(name, async () => {
					change();
					assertFound(await look());
					assertUnchanged(await look());
				});

			const requests = await requestsOf(site, look);
			await step('a second look', async () => assertUnchanged(await look()));
			await step('another product', async () => {
				site.catalog.change('price', 20);
				assertUnchanged(await look());
			});
			for (const [field, id] of changesTo(site, page.id)) await finds(field, () => site.catalog.change(field, id));
			for (const { key } of requests.filter(({ key, role, type }) => type && role !== 'services' && !edited.has(key))) {
				edited.add(key);
				await finds(key, () => site.setFault(key, { edit: true }));
			}
			await step('a canary', async () => {
				const before = (await watch(render, site, page.id)()).record;
				site.release.deploy('nothing');
				const { record } = await look();
				assert.deepEqual([compareData(before, record, true), record.structure], ['same', before.structure]);
			});
			await finds('a deploy', () => site.release.deploy('every-page'));
		}
	};
});
