// The part of the corpus that is quick to install, build and render. `npm run corpus` runs all of it.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { NEEDS_CHROMIUM, useRenderer } from '../renderer/support.ts';
import { prepare } from './prepare.js';
import {
	assertFacts,
	assertFound,
	assertUnchanged,
	hasFailed,
	IN_STOCK,
	NO_RULE,
	summaryOf,
	watch,
} from './proofs/pages.js';
import { Site } from './server/site.js';
import { QUICK_SITES } from './sites/index.js';

describe('Sites on real frameworks', NEEDS_CHROMIUM, () => {
	const sites = {};
	before(async () => {
		await prepare(QUICK_SITES);
		for (const definition of QUICK_SITES) sites[definition.name] = await Site.start(definition);
	});
	after(() => Object.values(sites).forEach((site) => site.close()));
	const render = useRenderer();

	for (const { name } of QUICK_SITES) {
		it(`${name}: the list is whole`, async () => {
			assertFacts(await render(sites[name].urlOf(), NO_RULE), sites[name]);
		});

		it(`${name}: an item is whole and unchanged, until its price changes`, async () => {
			const look = watch(render, sites[name], IN_STOCK);
			await look();
			assertUnchanged(await look());
			sites[name].catalog.change('price', IN_STOCK);
			assertFound(await look());
		});

		it(`${name}: an item fails without its data`, async () => {
			sites[name].setFault('api GET /products/3', { status: 503 });
			const result = await render(sites[name].urlOf(3), NO_RULE).catch((error) => ({
				outcome: 'error',
				error: error.message,
			}));
			assert.ok(hasFailed(result), summaryOf(result));
			assert.match(result.error, /\/products\/3/);
		});
	}

	it('vue: the router’s redirect is a redirect', async () => {
		const { outcome, redirectedTo } = await render(`${sites.vue.origins.site}/`, NO_RULE);
		assert.deepEqual([outcome, redirectedTo], ['redirected', sites.vue.urlOf()]);
	});
});
