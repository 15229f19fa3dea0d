<script setup>
import { watch } from 'vue';
import { setProductHead } from '../../shared/head.js';
import { money, SOLD_OUT } from '../../shared/text.js';
import NotFound from './NotFound.vue';
import { useApi } from './use-api.js';

const { id } = defineProps({ id: String });
const { data: product, error } = useApi(`/products/${id}`);
const { data: reviews } = useApi(`/products/${id}/reviews`);
watch(product, setProductHead);
</script>

<template>
	<NotFound v-if="error?.status === 404" />
	<p v-else-if="error" class="error">We could not load this product.</p>
	<p v-else-if="!product">Loading…</p>
	<article v-else>
		<h1>{{ product.name }}</h1>
		<img :src="product.image" :alt="product.name" width="240" height="160" />
		<p>{{ product.description }}</p>
		<p v-if="product.inStock"><span class="price">{{ money(product.price) }}</span><button>Add to basket</button></p>
		<aside v-else class="sold-out">{{ SOLD_OUT }}</aside>
		<h2>Reviews</h2>
		<blockquote v-for="review in reviews" :key="review.id">{{ review.text }}</blockquote>
		<RouterLink :to="`/en/products/${product.relatedId}`">You may also like</RouterLink>
	</article>
</template>
