import Link from 'next/link';
import { notFound } from 'next/navigation';
import { Offer, Reviews } from '../widgets.jsx';

async function productOf(params) {
	const response = await fetch(`${process.env.API_URL}/internal/products/${(await params).id}`);
	if (response.status === 404) notFound();
	return (await response.json()).data;
}

export async function generateMetadata({ params }) {
	const { id, name, description } = await productOf(params);
	return { title: name, description, alternates: { canonical: `/products/${id}` }, openGraph: { title: name } };
}

export default async function Page({ params }) {
	const { id, name, description, image, relatedId } = await productOf(params);
	const url = `${process.env.API_URL}/products/${id}`;
	return (
		<article>
			<h1>{name}</h1>
			<img src={image} alt={name} width="240" height="160" />
			<p>{description}</p>
			<Offer url={url} />
			<h2>Reviews</h2>
			<Reviews url={`${url}/reviews`} />
			<Link href={`/products/${relatedId}`}>You may also like</Link>
		</article>
	);
}
