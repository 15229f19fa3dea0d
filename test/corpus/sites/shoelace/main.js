// oxlint-disable import/no-unassigned-import
import '@shoelace-style/shoelace/dist/components/alert/alert.js';
import '@shoelace-style/shoelace/dist/components/button/button.js';
import '@shoelace-style/shoelace/dist/components/card/card.js';
import '@shoelace-style/shoelace/dist/components/details/details.js';
import '@shoelace-style/shoelace/dist/components/format-number/format-number.js';
import '@shoelace-style/shoelace/dist/components/rating/rating.js';
import '@shoelace-style/shoelace/dist/components/spinner/spinner.js';
import '@shoelace-style/shoelace/dist/components/tag/tag.js';
import { setBasePath } from '@shoelace-style/shoelace/dist/utilities/base-path.js';
import './style.css';
import { getJson } from '../../shared/api.js';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, SOLD_OUT } from '../../shared/text.js';

setBasePath(`${ENV.cdn}/@shoelace-style/shoelace/cdn`);

const amount = (price) => `<sl-format-number type="currency" currency="USD" value="${price}"></sl-format-number>`;

async function list() {
	setListHead();
	const [products, tags] = await Promise.all([getJson('/products'), getJson('/tags')]);
	const cards = products.data.map(
		({ id, name, price }) =>
			`<sl-card><a href="/products/${id}">${name}</a><div slot="footer">${amount(price)}</div></sl-card>`,
	);
	return `<h1>All products</h1><p>${tags.data.map((tag) => `<sl-tag pill>${tag}</sl-tag>`).join(' ')}</p>${cards.join('')}`;
}

async function item(id) {
	const [{ data: product }, reviews] = await Promise.all([
		getJson(`/products/${id}`),
		getJson(`/products/${id}/reviews`).catch(() => ({ data: [] })),
	]);
	setProductHead(product);
	const offer = product.inStock
		? `<p class="price">${amount(product.price)}</p><sl-button variant="primary"><sl-icon slot="prefix" name="basket"></sl-icon>Add to basket</sl-button>`
		: `<sl-alert variant="warning" open>${SOLD_OUT}</sl-alert>`;
	const quotes = reviews.data.map(
		({ stars, text }) => `<p><sl-rating readonly value="${stars}"></sl-rating> ${text}</p>`,
	);
	return `<h1>${product.name}</h1><p>${product.description}</p>${offer}
		<sl-details summary="Reviews" open>${quotes.join('')}</sl-details>
		<sl-button variant="text" href="/products/${product.relatedId}">You may also like</sl-button>`;
}

const id = location.pathname.split('/')[2];
document.querySelector('footer').textContent = FOOTER;
document.querySelector('main').innerHTML = await (id ? item(id) : list()).catch(
	() => '<sl-alert variant="danger" open>Something went wrong.</sl-alert>',
);
