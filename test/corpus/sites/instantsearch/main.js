// oxlint-disable import/no-unassigned-import
import { algoliasearch } from 'algoliasearch';
import instantsearch from 'instantsearch.js';
import { configure, hits, pagination, refinementList, searchBox, stats } from 'instantsearch.js/es/widgets';
import '../../shared/shop.css';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, money, SOLD_OUT } from '../../shared/text.js';

const searchClient = algoliasearch('FERNHILL01', '6be0576ff61c053d5f9a3225e2a90f76', {
	hosts: [{ url: new URL(ENV.api).host, protocol: 'http', accept: 'readWrite' }],
});
const main = document.querySelector('main');
const showError = () => main.insertAdjacentHTML('beforeend', '<p class="error">Search is not available.</p>');

function showSearch() {
	setListHead();
	const search = instantsearch({ indexName: 'products', searchClient, routing: true });
	search.addWidgets([
		configure({ hitsPerPage: 12 }),
		searchBox({ container: '#searchbox', placeholder: 'Search' }),
		stats({ container: '#stats', templates: { text: ({ nbHits }) => `${nbHits} results` } }),
		refinementList({ container: '#tags', attribute: 'tags', cssClasses: { list: 'tags' } }),
		hits({
			container: '#hits',
			cssClasses: { list: 'products' },
			templates: {
				item: (hit, { html }) =>
					html`<a href="/products/${hit.objectID}">${hit.name}</a><span class="price">${money(hit.price)}</span>`,
			},
		}),
		pagination({ container: '#pagination', cssClasses: { list: 'tags' } }),
	]);
	search.on('error', showError);
	search.start();
}

async function showProduct(objectID) {
	main.replaceChildren();
	const product = await searchClient.getObject({ indexName: 'products', objectID });
	setProductHead(product);
	const offer = product.inStock
		? `<p><span class="price">${money(product.price)}</span><button>Add to basket</button></p>`
		: `<aside class="sold-out">${SOLD_OUT}</aside>`;
	main.innerHTML = `<h1>${product.name}</h1><p>${product.description}</p>${offer}<a href="/products/${product.relatedId}">You may also like</a>`;
}

document.querySelector('footer').textContent = FOOTER;
const id = location.pathname.split('/')[2];
if (id) showProduct(id).catch(showError);
else showSearch();
