// oxlint-disable import/no-unassigned-import
import { createClient } from '@supabase/supabase-js';
import { QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import 'bootstrap/dist/css/bootstrap.css';
import { useEffect } from 'react';
import { createRoot } from 'react-dom/client';
import { Link, Route, Switch } from 'wouter';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, money, SOLD_OUT } from '../../shared/text.js';

const supabase = createClient(ENV.api, 'sb_publishable_Qm7Zt2LxV9cK4wRn8YbH3g_Jd5sP1fA');
const useRows = (queryKey, query) => useQuery({ queryKey, queryFn: async () => await query().throwOnError() });
const Waiting = ({ error }) =>
	error ? <p className="alert alert-danger">Something went wrong.</p> : <div className="spinner-border" />;

function Products() {
	const { data: rows, error } = useRows(['products'], () =>
		supabase.from('products').select('*', { count: 'exact' }).order('id').limit(12),
	);
	const { data: tags } = useRows(['tags'], () => supabase.rpc('popular_tags', { at_most: 8 }));
	useEffect(setListHead, []);
	if (!rows) return <Waiting error={error} />;
	return (
		<>
			<h1>All products</h1>
			<p>{rows.count} in the catalogue</p>
			<p>
				{tags?.data.map((tag) => (
					<span key={tag} className="badge text-bg-success me-1">
						{tag}
					</span>
				))}
			</p>
			<table className="table table-striped">
				<tbody>
					{rows.data.map(({ id, name, price }) => (
						<tr key={id}>
							<td>
								<Link href={`/products/${id}`}>{name}</Link>
							</td>
							<td>{money(price)}</td>
						</tr>
					))}
				</tbody>
			</table>
		</>
	);
}

function Product({ params: { id } }) {
	const { data: row, error } = useRows(['product', id], () => supabase.from('products').select().eq('id', id).single());
	const { data: reviews } = useRows(['reviews', id], () => supabase.from('reviews').select().eq('product_id', id));
	const product = row?.data;
	useEffect(() => product && setProductHead(product), [product]);
	if (!product) return <Waiting error={error} />;
	return (
		<article>
			<h1>{product.name}</h1>
			<p className="lead">{product.description}</p>
			{product.inStock ? (
				<p className="fs-3">
					{money(product.price)} <button className="btn btn-success">Add to basket</button>
				</p>
			) : (
				<aside className="alert alert-warning">{SOLD_OUT}</aside>
			)}
			<ul className="list-group mb-3">
				{reviews?.data.map((review) => (
					<li key={review.id} className="list-group-item">
						{review.text}
					</li>
				))}
			</ul>
			<Link href={`/products/${product.relatedId}`}>You may also like</Link>
		</article>
	);
}

createRoot(document.getElementById('root')).render(
	<QueryClientProvider client={new QueryClient()}>
		<nav className="navbar bg-body-tertiary px-4">
			<Link className="navbar-brand" href="/products">
				Fernhill Supply
			</Link>
		</nav>
		<main className="container py-3">
			<Switch>
				<Route path="/products" component={Products} />
				<Route path="/products/:id" component={Product} />
			</Switch>
		</main>
		<footer className="container text-secondary">{FOOTER}</footer>
	</QueryClientProvider>,
);
