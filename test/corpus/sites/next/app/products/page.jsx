import { Products } from './widgets.jsx';

export const metadata = {
	title: 'All products',
	description: 'Goods for the kitchen and the garden.',
	alternates: { canonical: '/products' },
};

export default function Page() {
	return (
		<>
			<h1>All products</h1>
			<Products api={process.env.API_URL} />
		</>
	);
}
