// Each API is a function of `{ path, query, body }` and the catalog. It gives `{ json | body, headers }`, or nothing for a 404.
import { randomInt, randomUUID } from 'node:crypto';
import { buildSchema, graphqlSync } from 'graphql';
import { money } from '../shared/text.js';

const idIn = (path) => Number(/\/products\/(\d+)/.exec(path)?.[1]);
const offerOf = ({ inStock, price }) => (inStock ? `Price: **${money(price)}**` : '> Sold out.');
const linkTo = ({ id, name, price }) => `- [${name}](/products/${id}) ${money(price)}`;

export const rest =
	({ noisy } = {}) =>
	({ path }, catalog) => {
		const product = catalog.product(idIn(path));
		const lists = { '/products': catalog.firstPage(), '/tags': catalog.tags(), '/delivery': 'Ships in two days' };
		const data = lists[path] ?? (product && path.endsWith('/reviews') ? catalog.reviews(product.id) : product);
		const meta = noisy ? { requestId: randomUUID(), tookMs: randomInt(2, 90) } : undefined;
		return data && { json: { data, meta }, headers: path === '/products' && { 'x-total-count': catalog.size } };
	};

const schema = buildSchema(`
	type Product { id: Int!, name: String!, description: String!, price: Float!, inStock: Boolean!, image: String!, relatedId: Int! }
	type Review { id: Int!, stars: Int!, text: String! }
	type Query { products: [Product!]!, product(id: Int!): Product, reviews(productId: Int!): [Review!]! }
`);

export function graphql({ path, body }, catalog) {
	if (path !== '/graphql') return undefined;
	const { query: source, variables: variableValues } = JSON.parse(body);
	const rootValue = {
		products: () => catalog.firstPage(),
		product: ({ id }) => catalog.product(id),
		reviews: ({ productId }) => catalog.reviews(productId),
	};
	const tracing = { startTime: new Date().toISOString(), duration: randomInt(1e5, 9e6) };
	return { json: { ...graphqlSync({ schema, source, variableValues, rootValue }), extensions: { tracing } } };
}

export function markdown({ path }, catalog) {
	const product = catalog.product(idIn(path));
	const pages = {
		'/docs/_sidebar.md': ['- [All products](/products)', ...catalog.tags().map((tag) => `- ${tag}`)].join('\n'),
		'/docs/products.md': `# All products\n\nGoods for the kitchen and the garden.\n\n${catalog.firstPage().map(linkTo).join('\n')}`,
	};
	const body =
		pages[path] ??
		(product &&
			[
				`# ${product.name}`,
				product.description,
				'## Ordering',
				offerOf(product),
				`\`\`\`js\nawait basket.add({ id: ${product.id} });\n\`\`\``,
				`[You may also like](/products/${product.relatedId})`,
			].join('\n\n'));
	return body && { body, headers: { 'content-type': 'text/markdown; charset=utf-8' } };
}

function specOf(title, summary, description, path) {
	const content = { 'application/json': { schema: { $ref: '#/components/schemas/Product' } } };
	const operation = (summary) => ({
		tags: ['products'],
		summary,
		responses: { 200: { description: 'Done', content } },
	});
	const Product = { type: 'object', properties: { name: { type: 'string' }, price: { type: 'number' } } };
	return {
		openapi: '3.1.0',
		info: { title, summary, description, version: '1.0.0' },
		paths: { [path]: { get: operation('Read'), post: operation('Order') } },
		components: { schemas: { Product } },
	};
}

export function openApi({ path }, catalog) {
	if (path === '/specs/products.json') {
		const links = catalog.firstPage().map(linkTo).join('\n');
		return { json: specOf('All products', 'Goods for the kitchen and the garden.', links, '/products') };
	}
	const product = catalog.product(idIn(path));
	if (!product) return undefined;
	const details = `${offerOf(product)}\n\n[You may also like](/products/${product.relatedId})`;
	return { json: specOf(product.name, product.description, details, `/products/${product.id}`) };
}

export function algolia({ path, body }, catalog) {
	const recordOf = (product) => product && { ...product, objectID: String(product.id) };
	if (path !== '/1/indexes/*/queries')
		return catalog.product(idIn(path)) && { json: recordOf(catalog.product(idIn(path))) };
	const processingTimeMS = randomInt(1, 30);
	const results = JSON.parse(body).requests.map(({ indexName, query = '' }) => ({
		index: indexName,
		query,
		hits: catalog.firstPage().map(recordOf),
		nbHits: catalog.size,
		page: 0,
		nbPages: Math.ceil(catalog.size / 12),
		hitsPerPage: 12,
		facets: { tags: Object.fromEntries(catalog.tags().map((tag) => [tag, catalog.size])) },
		exhaustiveNbHits: true,
		processingTimeMS,
		serverTimeMS: processingTimeMS + randomInt(3),
	}));
	return { json: { results } };
}

export function postgrest({ path, query, headers }, catalog) {
	if (!headers.apikey) return { status: 401, json: { message: 'No API key found in request' } };
	const equalTo = (column) => Number(query.get(column).replace('eq.', ''));
	if (path === '/rest/v1/rpc/popular_tags') return { json: catalog.tags() };
	if (path === '/rest/v1/reviews') return { json: catalog.reviews(equalTo('product_id')) };
	if (path !== '/rest/v1/products') return undefined;
	if (!query.has('id')) {
		const json = catalog.firstPage();
		return { json, headers: { 'content-range': `0-${json.length - 1}/${catalog.size}` } };
	}
	const json = catalog.product(equalTo('id'));
	return json ? { json } : { status: 406, json: { code: 'PGRST116', message: 'The result contains 0 rows' } };
}
