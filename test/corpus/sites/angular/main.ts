// oxlint-disable import/no-unassigned-import
import 'zone.js';
import '@angular/compiler';
import 'bootstrap/dist/css/bootstrap.css';
import { AsyncPipe, CurrencyPipe } from '@angular/common';
import { HttpClient, provideHttpClient } from '@angular/common/http';
import { Component, inject, Injectable, provideZoneChangeDetection } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { ActivatedRoute, provideRouter, RouterLink, RouterOutlet } from '@angular/router';
import { catchError, EMPTY, map, of, retry, switchMap, tap } from 'rxjs';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, SOLD_OUT } from '../../shared/text.js';

@Injectable({ providedIn: 'root' })
class Api {
	private http = inject(HttpClient);

	get(path: string) {
		return this.http.get<any>(ENV.api + path).pipe(
			retry({ count: 2, delay: 1000 }),
			map(({ data }) => data),
		);
	}
}

@Component({
	selector: 'app-list',
	imports: [AsyncPipe, CurrencyPipe, RouterLink],
	styles: '.card-body strong { display: block; color: #0b6e4f; }',
	template: `
		<h1>All products</h1>
		@for (tag of tags$ | async; track tag) {
			<span class="badge text-bg-secondary me-1">{{ tag }}</span>
		}
		@if (failed) {
			<p class="alert alert-danger">We could not load the products.</p>
		}
		<div class="row g-3 my-2">
			@for (product of products$ | async; track product.id) {
				<div class="col-md-3">
					<div class="card card-body">
						<a [routerLink]="['/products', product.id]">{{ product.name }}</a>
						<strong>{{ product.price | currency }}</strong>
					</div>
				</div>
			}
		</div>
	`,
})
class ListPage {
	failed = false;
	tags$ = inject(Api)
		.get('/tags')
		.pipe(catchError(() => of([])));
	products$ = inject(Api)
		.get('/products')
		.pipe(catchError(() => ((this.failed = true), EMPTY)));

	ngOnInit() {
		setListHead();
	}
}

@Component({
	selector: 'app-product',
	imports: [AsyncPipe, CurrencyPipe, RouterLink],
	template: `
		@if (product$ | async; as product) {
			<h1>{{ product.name }}</h1>
			<img class="img-thumbnail" [src]="product.image" [alt]="product.name" width="240" height="160" />
			<p class="lead">{{ product.description }}</p>
			@if (product.inStock) {
				<p class="fs-3">{{ product.price | currency }} <button class="btn btn-primary">Add to basket</button></p>
			} @else {
				<aside class="alert alert-warning">{{ soldOut }}</aside>
			}
			<a [routerLink]="['/products', product.relatedId]">You may also like</a>
		} @else if (failed) {
			<p class="alert alert-danger">We could not load this product.</p>
		} @else {
			<div class="spinner-border" role="status"></div>
		}
	`,
})
class ProductPage {
	private api = inject(Api);
	soldOut = SOLD_OUT;
	failed = false;
	product$ = inject(ActivatedRoute).params.pipe(
		switchMap(({ id }) => this.api.get(`/products/${id}`)),
		tap(setProductHead),
		catchError(() => ((this.failed = true), EMPTY)),
	);
}

@Component({
	selector: 'app-root',
	imports: [RouterLink, RouterOutlet],
	template: `
		<nav class="navbar bg-body-tertiary px-4"><a class="navbar-brand" routerLink="/products">Fernhill Supply</a></nav>
		<main class="container py-3"><router-outlet /></main>
		<footer class="container text-secondary">{{ footer }}</footer>
	`,
})
class App {
	footer = FOOTER;
}

const routes = [
	{ path: 'products', component: ListPage },
	{ path: 'products/:id', component: ProductPage },
	{ path: '**', redirectTo: 'products' },
];

bootstrapApplication(App, {
	providers: [provideZoneChangeDetection({ eventCoalescing: true }), provideHttpClient(), provideRouter(routes)],
}).catch(console.error);
