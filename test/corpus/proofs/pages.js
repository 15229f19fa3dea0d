// What the proofs and the quick part share.
import assert from 'node:assert/strict';
import { Parser } from 'htmlparser2';

export const [IN_STOCK, SOLD_OUT] = [2, 7];
export const PAGES = [{ name: 'list' }, { name: 'item', id: IN_STOCK }, { name: 'sold-out item', id: SOLD_OUT }];

export const NO_RULE = { render: { forCrawlers: true }, check: {} };
const withReads = (site, record) => ({ render: { forCrawlers: true, reads: site.reads }, check: { record } });

export const summaryOf = ({ content: _content, record: _record, headers: _headers, ...rest }) => JSON.stringify(rest);

export function assertRendered(result) {
	assert.ok(
		result.content && result.statusCode === 200 && (result.outcome ?? 'rendered') === 'rendered',
		summaryOf(result),
	);
}

/** The queue takes an origin's 5xx for a failure, as it does an error. */
export const hasFailed = ({ outcome, statusCode }) => outcome === 'error' || statusCode >= 500;

export function assertFacts(result, site, id) {
	assertRendered(result);
	let text = '';
	new Parser({ ontext: (part) => (text += part) }).end(String(result.content).replace(/<script\b.*?<\/script>/gs, ''));
	const missing = site.factsOf(id).filter((fact) => !text.includes(fact));
	assert.deepEqual(missing, [], `${site.urlOf(id)} lacks some of its content`);
}

/** The changes to the data that this page shows, as arguments of `catalog.change`. */
export function changesTo({ definition: { shows } }, id) {
	if (!id) return [['price', 1], ...(shows.includes('tags') ? [['tags']] : [])];
	return ['price', 'description', ...(shows.includes('reviews') ? ['reviews'] : []), 'stock'].map((field) => [
		field,
		id,
	]);
}

/** Looks at one page again and again as a node would, each time with the record of its last render. */
export function watch(render, site, id) {
	let record;
	return async () => {
		const result = await render(site.urlOf(id), withReads(site, record));
		if (result.outcome === 'unchanged') return result;
		assertFacts(result, site, id);
		assert.ok(result.record, `The page cannot be checked: ${summaryOf(result)}`);
		record = result.record;
		return result;
	};
}

export const assertUnchanged = (result) => assert.equal(result.outcome, 'unchanged', summaryOf(result));
export const assertFound = ({ outcome }) => assert.notEqual(outcome, 'unchanged', 'The change was missed');
