// oxlint-disable import/no-unassigned-import
import { ApolloClient, gql, HttpLink, InMemoryCache } from '@apollo/client';
import { ApolloProvider, useQuery } from '@apollo/client/react';
import { animate, motion, useMotionValue, useTransform } from 'motion/react';
import { useEffect } from 'react';
import { createRoot } from 'react-dom/client';
import { Link, Route, Switch } from 'wouter';
import '../../shared/shop.css';
import { money, FOOTER, SOLD_OUT } from '../../shared/text.js';

const PRODUCTS = gql`
	query Products {
		products {
			id
			name
			price
		}
	}
`;
const PRODUCT = gql`
	query Product($id: Int!) {
		product(id: $id) {
			id
			name
			description
			price
			inStock
			image
			relatedId
		}
	}
`;
const REVIEWS = gql`
	query Reviews($id: Int!) {
		reviews(productId: $id) {
			id
			text
		}
	}
`;

const fadeIn = (delay = 0) =>
	ENV.animation
		? { initial: { opacity: 0.001, y: 24 }, animate: { opacity: 1, y: 0 }, transition: { delay, duration: 0.8 } }
		: {};

function Head({ title, description }) {
	return (
		<>
			<title>{`${title} | Fernhill Supply`}</title>
			<meta name="description" content={description} />
			<link rel="canonical" href={location.origin + location.pathname} />
		</>
	);
}

function CountUp({ to }) {
	const amount = useMotionValue(ENV.animation ? 0 : to);
	useEffect(() => {
		if (!ENV.animation) return;
		const controls = animate(amount, to, { duration: 2.5 });
		return () => controls.stop();
	}, [amount, to]);
	return <motion.span className="price">{useTransform(amount, money)}</motion.span>;
}

function Products() {
	const { data, error } = useQuery(PRODUCTS);
	if (error) return <p className="error">Something went wrong.</p>;
	if (!data) return <p>Loading…</p>;
	return (
		<>
			<Head title="All products" description="Goods for the kitchen and the garden." />
			<h1>All products</h1>
			<ul className="products">
				{data.products.map(({ id, name, price }, place) => (
					<motion.li key={id} {...fadeIn(place * 0.1)}>
						<Link href={`/products/${id}`}>{name}</Link>
						<span className="price">{money(price)}</span>
					</motion.li>
				))}
			</ul>
		</>
	);
}

function Reviews({ id }) {
	const { data, error } = useQuery(REVIEWS, { variables: { id } });
	if (error) return <p className="error">Reviews are not available.</p>;
	return data?.reviews.map((review) => (
		<motion.blockquote key={review.id} {...fadeIn(0.5)}>
			{review.text}
		</motion.blockquote>
	));
}

function Product({ params }) {
	const { data, error } = useQuery(PRODUCT, { variables: { id: Number(params.id) } });
	if (error) return <p className="error">Something went wrong.</p>;
	if (!data) return <p>Loading…</p>;
	const { product } = data;
	if (!product) return <h1>Page not found</h1>;
	return (
		<motion.article {...fadeIn()}>
			<Head title={product.name} description={product.description} />
			<h1>{product.name}</h1>
			<img src={product.image} alt={product.name} width="240" height="160" />
			<p>{product.description}</p>
			{product.inStock ? (
				<p>
					<CountUp to={product.price} />
					<button>Add to basket</button>
				</p>
			) : (
				<aside className="sold-out">{SOLD_OUT}</aside>
			)}
			<h2>Reviews</h2>
			<Reviews id={product.id} />
			<Link href={`/products/${product.relatedId}`}>You may also like</Link>
		</motion.article>
	);
}

const client = new ApolloClient({ link: new HttpLink({ uri: `${ENV.api}/graphql` }), cache: new InMemoryCache() });

createRoot(document.getElementById('root')).render(
	<ApolloProvider client={client}>
		<header className="masthead">
			<Link href="/products">Fernhill Supply</Link>
		</header>
		<main>
			<Switch>
				<Route path="/products" component={Products} />
				<Route path="/products/:id" component={Product} />
				<Route>
					<h1>Page not found</h1>
				</Route>
			</Switch>
		</main>
		<footer>{FOOTER}</footer>
	</ApolloProvider>,
);
