const MATERIALS = ['Copper', 'Oak', 'Linen', 'Enamel', 'Slate', 'Willow', 'Stoneware'];
const THINGS = [
	'kettle',
	'trowel',
	'apron',
	'colander',
	'lantern',
	'basket',
	'planter',
	'ladle',
	'bench',
	'jug',
	'sieve',
];
const VIRTUES = [
	'It is made by hand in small batches.',
	'Every part of it can be replaced.',
	'It stands up to frost and to the dishwasher.',
	'The finish darkens a little with each year of use.',
	'It comes wrapped in paper, with no plastic.',
];
const OPINIONS = ['Better than the one it replaced', 'Heavier than I expected', 'A present that was well received'];
const TAGS = ['kitchen', 'garden', 'handmade', 'gifts'];
const PAGE_SIZE = 12;

/** Products 1 to `size`. Each follows from its id and from how often each of its fields has been changed. */
export class Catalog {
	#changes = new Map();

	constructor(size) {
		this.size = size;
	}

	/** `field` is `price`, `description`, `stock` or `reviews` with an id, or `tags` with none. */
	change(field, id) {
		if (!['price', 'description', 'stock', 'reviews', 'tags'].includes(field))
			throw new Error(`There is no field "${field}"`);
		this.#changes.set(`${field} ${id}`, this.#version(field, id) + 1);
	}

	#version(field, id) {
		return this.#changes.get(`${field} ${id}`) ?? 0;
	}

	product(id) {
		if (!Number.isInteger(id) || id < 1 || id > this.size) return undefined;
		const kind = `${MATERIALS[id % MATERIALS.length]} ${THINGS[id % THINGS.length]}`;
		const virtues = [0, 1, 3].map((step) => VIRTUES[(id + step) % VIRTUES.length]).join(' ');
		return {
			id,
			name: `${kind} ${id}`,
			description: `${kind} of pattern ${id}, mark ${this.#version('description', id) + 1}. ${virtues}`,
			price: (1000 + ((id * 3701) % 9000) + 125 * this.#version('price', id)) / 100,
			inStock: (id % 10 === 7) === (this.#version('stock', id) % 2 === 1),
			image: `/images/${id}.svg`,
			relatedId: (id % this.size) + 1,
		};
	}

	firstPage() {
		return Array.from({ length: Math.min(PAGE_SIZE, this.size) }, (_, place) => this.product(place + 1));
	}

	/** The latest two. */
	reviews(productId) {
		const latest = this.#version('reviews', productId) + 2;
		return [latest, latest - 1].map((number) => ({
			id: productId * 1000 + number,
			stars: 3 + ((productId + number) % 3),
			text: `${OPINIONS[(productId + number) % OPINIONS.length]}, says buyer ${number} of pattern ${productId}.`,
		}));
	}

	tags() {
		return [...TAGS, `season-${this.#version('tags') + 1}`];
	}
}
