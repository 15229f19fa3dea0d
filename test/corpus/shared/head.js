function headTag(name, attribute, value) {
	const found = document.head.querySelector(`${name}[${attribute}="${value}"]`);
	if (found) return found;
	const made = document.head.appendChild(document.createElement(name));
	made.setAttribute(attribute, value);
	return made;
}

export function setHead(title, description) {
	document.title = `${title} | Fernhill Supply`;
	headTag('meta', 'name', 'description').content = description;
	headTag('meta', 'property', 'og:title').content = title;
	headTag('link', 'rel', 'canonical').href = location.origin + location.pathname;
}

export const setListHead = () => setHead('All products', 'Goods for the kitchen and the garden.');

export function setProductHead({ name, description, price }) {
	setHead(name, description);
	const offers = { '@type': 'Offer', price, priceCurrency: 'USD' };
	const data = { '@context': 'https://schema.org', '@type': 'Product', name, offers };
	headTag('script', 'type', 'application/ld+json').textContent = JSON.stringify(data);
}
