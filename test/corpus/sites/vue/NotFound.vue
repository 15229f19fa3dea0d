<script setup>
import { setHead } from '../../shared/head.js';

setHead('Page not found', 'There is no such page.');
</script>

<template>
	<h1>Page not found</h1>
	<p>Try <RouterLink to="/en/home">the home page</RouterLink>.</p>
</template>
