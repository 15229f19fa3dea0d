import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { BROWSER } from '../../renderer/support.ts';
import { Site } from '../server/site.js';
import { sitesNamed } from '../sites/index.js';
import { assertRendered, IN_STOCK, PAGES } from './pages.js';
import { openPlainBrowser } from './views.js';

/** Most of a proof's time is spent waiting. */
export const SITES_AT_ONCE = 4;
export const OPTIONS = { ...BROWSER, concurrency: SITES_AT_ONCE };
export const isChosen = (name) => new RegExp(process.env.CORPUS_ONLY ?? '').test(name);

const definitions = sitesNamed(process.env.CORPUS_SITES);
const plain = await openPlainBrowser();
const referenced = new Map();

after(async () => {
	await plain.close();
	for (const { site } of referenced.values()) site.close();
});

/** A test for each site. `setUp` runs in the suite, and returns the test of one site's definition. */
export function proof(name, title, setUp) {
	if (process.env.CORPUS_PROOFS?.split(',').includes(name) === false) return;
	describe(`${name}: ${title}`, { concurrency: SITES_AT_ONCE }, () => {
		const test = setUp();
		for (const definition of definitions) it(definition.name, (context) => test(context, definition));
	});
}

/** A site that this test alone may change. */
export async function ownSite(context, definition) {
	const site = await Site.start(definition);
	context.after(() => site.close());
	return site;
}

/** A site that the proofs share, and what a plain Chromium shows of each page, by its id. */
export async function withReferences(definition) {
	if (!referenced.has(definition)) {
		const site = await Site.start(definition);
		referenced.set(definition, {
			site,
			views: Promise.all(PAGES.map(async ({ id }) => [id, await referenceOf(site, id)])),
		});
	}
	const { site, views } = referenced.get(definition);
	return { site, references: new Map(await views) };
}

async function referenceOf(site, id) {
	const { view, hasConsentDialog } = await plain.live(site, site.urlOf(id));
	const text = view.text.join('\n');
	assert.deepEqual(
		site.factsOf(id).filter((fact) => !text.includes(fact)),
		[],
		`The site itself is broken: ${site.urlOf(id)} shows\n${text}`,
	);
	assert.deepEqual([view.canonical, view.description.length], [[site.urlOf(id)], 1]);
	assert.equal(
		hasConsentDialog,
		site.definition.addons.some((addon) => ['klaro', 'cookieconsent'].includes(addon)),
	);
	return view;
}

/** The last HTML that passed for each URL, which spares most results a trip to the browser. */
const passed = new Map();

export async function assertWhole(result, { site, references }, id) {
	assertRendered(result);
	const [url, html] = [site.urlOf(id), String(result.content)];
	if (passed.get(url) === html) return;
	const { view, hasConsentDialog } = await plain.stored(site, url, html);
	assert.deepEqual(view, references.get(id));
	assert.ok(!hasConsentDialog, 'The consent dialog was stored');
	passed.set(url, html);
}

/** The requests that one render of a page makes, each once. */
export async function requestsOf(site, render) {
	site.log.length = 0;
	await render();
	return [...new Map(site.log.map((entry) => [entry.key, entry])).values()];
}

/** Each request of the item's page, and then those that only the list makes. */
export async function everyRequest(site, render) {
	const found = new Map();
	for (const id of [IN_STOCK, undefined]) {
		for (const request of await requestsOf(site, () => render(id))) {
			// One prefetch stands for those of the list's other links.
			const name = request.key.endsWith('prefetch') ? 'prefetch' : request.key;
			if (!found.has(name)) found.set(name, { ...request, id });
		}
	}
	return [...found.values()].filter(({ key }) => isChosen(key));
}

export async function withFault(site, { key, role }, fault, render) {
	site.setFault(key, fault);
	const result = await render()
		.catch((error) => ({ outcome: 'error', error: error.message }))
		.finally(() => site.setFault(key));
	// A page may be done before it has sent its analytics or its prefetches.
	const mayBeUnsent = role === 'services' || key.endsWith('prefetch');
	assert.ok(mayBeUnsent || site.log.some((entry) => entry.fault === fault), `Nothing asked for ${key}`);
	return result;
}
