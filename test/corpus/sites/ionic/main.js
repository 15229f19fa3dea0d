import { getJson } from '../../shared/api.js';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, money, SOLD_OUT } from '../../shared/text.js';

class Page extends HTMLElement {
	async connectedCallback() {
		this.innerHTML = `
			<ion-header><ion-toolbar color="primary"><ion-title>Fernhill Supply</ion-title></ion-toolbar></ion-header>
			<ion-content class="ion-padding"><div class="view"><ion-spinner></ion-spinner></div></ion-content>
			<ion-footer><ion-toolbar><ion-title size="small">${FOOTER}</ion-title></ion-toolbar></ion-footer>`;
		const failure = '<ion-text color="danger">Something went wrong.</ion-text>';
		this.querySelector('.view').innerHTML = await this.load().catch(() => failure);
	}
}

class ProductList extends Page {
	async load() {
		setListHead();
		const { data } = await getJson('/products');
		const items = data.map(
			({ id, name, price }) =>
				`<ion-item href="/products/${id}"><ion-label>${name}</ion-label><ion-note slot="end">${money(price)}</ion-note></ion-item>`,
		);
		return `<h1>All products</h1><ion-list>${items.join('')}</ion-list>`;
	}
}

class ProductPage extends Page {
	async load() {
		const { data: product } = await getJson(`/products/${this.productId}`);
		setProductHead(product);
		const offer = product.inStock
			? `<h2>${money(product.price)}</h2><ion-button>Add to basket</ion-button>`
			: `<ion-chip color="warning">${SOLD_OUT}</ion-chip>`;
		return `
			<ion-card>
				<ion-card-header><ion-card-title>${product.name}</ion-card-title></ion-card-header>
				<ion-card-content><p>${product.description}</p>${offer}</ion-card-content>
			</ion-card>
			<ion-button fill="clear" href="/products/${product.relatedId}">You may also like</ion-button>`;
	}
}

customElements.define('product-list', ProductList);
customElements.define('product-page', ProductPage);
