<script setup>
import { setListHead } from '../../shared/head.js';
import { money } from '../../shared/text.js';
import { useApi } from './use-api.js';

const { data: products, error } = useApi('/products');
const { data: tags } = useApi('/tags');
setListHead();
</script>

<template>
	<h1>All products</h1>
	<ul class="tags">
		<li v-for="tag in tags" :key="tag">{{ tag }}</li>
	</ul>
	<p v-if="error" class="error">We could not load the products.</p>
	<p v-else-if="!products">Loading…</p>
	<ul v-else class="products">
		<li v-for="product in products" :key="product.id">
			<RouterLink :to="`/en/products/${product.id}`">{{ product.name }}</RouterLink>
			<span class="price">{{ money(product.price) }}</span>
		</li>
	</ul>
</template>
