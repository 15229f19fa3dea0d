// oxlint-disable import/no-unassigned-import
import { Alpine } from 'alpinejs';
import { $ } from 'jquery';
import Swiper from 'swiper';
import { Autoplay, Pagination } from 'swiper/modules';
import './style.css';
import { setListHead, setProductHead } from '../../shared/head.js';
import { FOOTER, money, SOLD_OUT } from '../../shared/text.js';

const id = location.pathname.split('/')[2];
const get = (path) => $.ajax({ url: ENV.api + path, dataType: 'json', cache: false });
const showError = () => $('.error').prop('hidden', false);

Alpine.data('productPage', () => ({
	product: null,
	delivery: '',
	soldOut: SOLD_OUT,
	money,
	init() {
		if (!id) return;
		get(`/products/${id}`)
			.done(({ data }) => setProductHead((this.product = data)))
			.fail(showError);
		const poll = () => get('/delivery').done(({ data }) => (this.delivery = data));
		poll();
		setInterval(poll, 4000);
	},
}));
Alpine.start();

function showList() {
	setListHead();
	$('#list').prop('hidden', false);
	get('/tags').done(({ data }) => $('.tags').append(data.map((text) => $('<li>', { text }))));
	get('/products')
		.fail(showError)
		.done(({ data }) => {
			const cards = data.map(({ id, name, price }) =>
				$('<li>').append(
					$('<a>', { href: `/products/${id}`, text: name }),
					$('<span>', { class: 'price', text: money(price) }),
				),
			);
			$('.products')
				.hide()
				.append(cards)
				.fadeIn(ENV.animation ? 600 : 0);
		});
}

$(() => {
	$('footer').text(FOOTER);
	if (!id) showList();
	window.banner = new Swiper('.swiper', {
		modules: [Autoplay, Pagination],
		loop: true,
		autoplay: ENV.animation && { delay: 2500 },
		pagination: { el: '.swiper-pagination' },
	});
});
