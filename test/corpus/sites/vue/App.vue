<script setup>
import { FOOTER } from '../../shared/text.js';
</script>

<template>
	<header class="masthead"><RouterLink to="/en/home">Fernhill Supply</RouterLink></header>
	<main><RouterView :key="$route.path" /></main>
	<footer>{{ FOOTER }}</footer>
</template>
