import { algolia, graphql, markdown, openApi, postgrest, rest } from '../server/apis.js';

/**
 * `shows` names the data that a site has beyond its products, and `addons` what runs on top of it. `reads` is its one
 * rule. `moving` selects what never stops. With `fallsBack`, the host answers a file that is gone with the shell.
 * With `wordsAreData`, the words around a product come from the API and not from a bundle.
 */
export const SITES = [
	{ name: 'next', api: rest(), shows: ['reviews'] },
	{
		name: 'vue',
		quick: true,
		api: rest(),
		shows: ['tags', 'reviews'],
		addons: ['sentry', 'cookieconsent'],
		listPath: '/en/home',
		itemsPath: '/en/products',
		fallsBack: true,
	},
	{ name: 'angular', entry: 'main.ts', api: rest({ noisy: true }), shows: ['tags'] },
	{ name: 'ionic', api: rest() },
	{
		name: 'react',
		entry: 'main.jsx',
		api: graphql,
		shows: ['reviews'],
		addons: ['sentry', 'posthog', 'klaro'],
		animated: true,
	},
	{ name: 'lit', quick: true, api: rest({ noisy: true }), shows: ['reviews'] },
	{ name: 'shoelace', api: rest(), shows: ['tags', 'reviews'] },
	{ name: 'docsify', api: markdown, wordsAreData: true, shows: ['tags'], fallsBack: true },
	{ name: 'swagger', api: openApi, wordsAreData: true },
	{ name: 'instantsearch', api: algolia, shows: ['tags'], reads: ['/1/indexes/*'] },
	{ name: 'supabase', entry: 'main.jsx', api: postgrest, shows: ['tags', 'reviews'], reads: ['/rest/v1/rpc/*'] },
	{ name: 'svelte', api: rest(), shows: ['tags'], addons: ['posthog'], animated: true },
	{ name: 'jquery', quick: true, api: rest(), shows: ['tags'], animated: true, moving: '.swiper' },
].map((site) => ({ entry: 'main.js', shows: [], addons: [], listPath: '/products', itemsPath: '/products', ...site }));

export const QUICK_SITES = SITES.filter(({ quick }) => quick);

/** The sites in a list of names with commas, or all of them. */
export function sitesNamed(names) {
	if (!names) return SITES;
	return names.split(',').map((name) => {
		const site = SITES.find((site) => site.name === name);
		if (!site) throw new Error(`There is no site "${name}". There are ${SITES.map(({ name }) => name).join(', ')}.`);
		return site;
	});
}
