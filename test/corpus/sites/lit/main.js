// oxlint-disable import/no-unassigned-import
import { css, html, LitElement } from 'lit';
import { until } from 'lit/directives/until.js';
import '../../shared/shop.css';
import { getJson } from '../../shared/api.js';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, money, SOLD_OUT } from '../../shared/text.js';

class ShopCard extends LitElement {
	static properties = { price: { type: Number } };
	static styles = css`
		:host {
			display: block;
			padding: 1rem;
			border: 1px solid var(--line);
			border-radius: 8px;
		}
		::slotted(a) {
			font-weight: 600;
		}
		p {
			margin: 0;
			font-size: 1.25rem;
		}
	`;

	render() {
		return html`<slot></slot>
			<p>${money(this.price)}</p>`;
	}
}

class ShopReviews extends LitElement {
	static properties = { product: {}, reviews: { state: true } };
	static styles = css`
		blockquote {
			margin: 0.5rem 0;
			font-style: italic;
		}
		p {
			display: none;
		}
		p.empty {
			display: block;
		}
	`;

	async firstUpdated() {
		this.reviews = await getJson(`/products/${this.product}/reviews`).then(
			({ data }) => data,
			() => [],
		);
	}

	render() {
		return html`<h2>Reviews</h2>
			${this.reviews?.map(({ text }) => html`<blockquote>${text}</blockquote>`)}
			<p class=${this.reviews?.length === 0 ? 'empty' : ''}>No reviews yet.</p>`;
	}
}

async function listView() {
	setListHead();
	const response = await fetch(`${ENV.api}/products`);
	if (!response.ok) throw new Error(response.statusText);
	const { data } = await response.json();
	return html`<h1>All products</h1>
		<p>${response.headers.get('x-total-count')} in the catalogue</p>
		<div class="grid">
			${data.map(({ id, name, price }) => html`<shop-card .price=${price}><a href="/products/${id}">${name}</a></shop-card>`)}
		</div>`;
}

async function productView(id) {
	const { data: product } = await getJson(`/products/${id}`);
	setProductHead(product);
	return html`<h1>${product.name}</h1>
		<p>${product.description}</p>
		${product.inStock ? html`<shop-card .price=${product.price}><button>Add to basket</button></shop-card>` : html`<aside>${SOLD_OUT}</aside>`}
		<shop-reviews product=${id}></shop-reviews>
		<a href="/products/${product.relatedId}">You may also like</a>`;
}

class ShopApp extends LitElement {
	static styles = css`
		:host {
			display: block;
			max-width: 60rem;
			margin: auto;
		}
		a {
			color: var(--accent);
		}
		.grid {
			display: grid;
			grid-template-columns: repeat(4, 1fr);
			gap: 1rem;
		}
		aside {
			padding: 1rem;
			background: #fffaeb;
		}
		footer {
			margin-top: 2rem;
			color: gray;
		}
	`;

	render() {
		const id = location.pathname.split('/')[2];
		const view = (id ? productView(id) : listView()).catch(() => html`<p>Something went wrong.</p>`);
		return html`<header><a href="/products">Fernhill Supply</a></header>
			<main>${until(view, 'Loading…')}</main>
			<footer>${FOOTER}</footer>`;
	}
}

customElements.define('shop-card', ShopCard);
customElements.define('shop-reviews', ShopReviews);
customElements.define('shop-app', ShopApp);
