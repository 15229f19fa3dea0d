// oxlint-disable import/no-unassigned-import
import { createApp } from 'vue';
import { createRouter, createWebHistory } from 'vue-router';
import '../../shared/shop.css';
import App from './App.vue';
import NotFound from './NotFound.vue';

const router = createRouter({
	history: createWebHistory(),
	routes: [
		{ path: '/', redirect: '/en/home' },
		{ path: '/en/home', component: () => import('./Home.vue') },
		{ path: '/en/products/:id', component: () => import('./Product.vue'), props: true },
		{ path: '/:rest(.*)*', component: NotFound },
	],
});

createApp(App).use(router).mount('#app');
