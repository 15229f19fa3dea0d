'use client';

import Link from 'next/link';
import useSWR from 'swr';
import { money, SOLD_OUT } from '../../../../shared/text.js';

async function fetcher(url) {
	const response = await fetch(url);
	if (!response.ok) throw new Error(response.statusText);
	return (await response.json()).data;
}

const Waiting = ({ error }) => (error ? <p className="error">Failed to load.</p> : <p>Loading…</p>);

export function Products({ api }) {
	const { data, error } = useSWR(`${api}/products`, fetcher);
	if (!data) return <Waiting error={error} />;
	return (
		<ul className="products">
			{data.map(({ id, name, price }) => (
				<li key={id}>
					<Link href={`/products/${id}`}>{name}</Link>
					<span className="price">{money(price)}</span>
				</li>
			))}
		</ul>
	);
}

export function Offer({ url }) {
	const { data, error } = useSWR(url, fetcher, { refreshInterval: 10_000 });
	if (!data) return <Waiting error={error} />;
	if (!data.inStock) return <aside className="sold-out">{SOLD_OUT}</aside>;
	return (
		<p>
			<span className="price">{money(data.price)}</span>
			<button>Add to basket</button>
		</p>
	);
}

export function Reviews({ url }) {
	const { data, error } = useSWR(url, fetcher);
	return data ? data.map(({ id, text }) => <blockquote key={id}>{text}</blockquote>) : <Waiting error={error} />;
}
