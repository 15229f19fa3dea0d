<script>
	import { fade, fly } from 'svelte/transition';
	import { getJson } from '../../shared/api.js';
	import { FOOTER, money, SOLD_OUT } from '../../shared/text.js';

	const id = location.pathname.split('/')[2];
	const duration = ENV.animation ? 900 : 0;
	const tags = fetch(`${ENV.api}/tags`).then((response) => response.json());
	const page = getJson(location.pathname);
	let title = $state('All products');
	let description = $state('Goods for the kitchen and the garden.');
	if (id) page.then(({ data }) => ({ name: title, description } = data), console.error);
</script>

<svelte:head>
	<title>{title} | Fernhill Supply</title>
	<meta name="description" content={description} />
	<link rel="canonical" href={location.origin + location.pathname} />
</svelte:head>

<header class="masthead"><a href="/products">Fernhill Supply</a></header>
<main>
	{#await tags then { data }}
		<ul class="tags">
			{#each data ?? [] as tag}<li>{tag}</li>{/each}
		</ul>
	{/await}
	{#await page}
		<p>Loading…</p>
	{:then { data }}
		<h1>{title}</h1>
		{#if id}
			<article in:fade|global={{ duration }}>
				<p>{data.description}</p>
				{#if data.inStock}
					<p><span class="price">{money(data.price)}</span><button>Add to basket</button></p>
				{:else}
					<aside class="sold-out">{SOLD_OUT}</aside>
				{/if}
				<a href="/products/{data.relatedId}">You may also like</a>
			</article>
		{:else}
			<ul class="products">
				{#each data as product (product.id)}
					<li in:fly|global={{ y: 40, duration }}>
						<a href="/products/{product.id}">{product.name}</a>
						<span class="price">{money(product.price)}</span>
					</li>
				{/each}
			</ul>
		{/if}
	{:catch}
		<p class="error">Something went wrong.</p>
	{/await}
</main>
<footer>{FOOTER}</footer>

<style>
	h1 {
		color: var(--accent);
		letter-spacing: -0.02em;
	}
</style>
