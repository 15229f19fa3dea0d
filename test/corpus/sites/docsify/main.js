import { setHead } from '../../shared/head.js';
import { FOOTER } from '../../shared/text.js';

function footerAndHead(hook) {
	hook.afterEach((html) => `${html}<hr><footer>${FOOTER}</footer>`);
	hook.doneEach(() => {
		const textOf = (selector) => document.querySelector(`.markdown-section ${selector}`)?.textContent ?? '';
		setHead(textOf('h1'), textOf('p'));
	});
}

window.$docsify = {
	name: 'Fernhill Supply',
	nameLink: '/products',
	routerMode: 'history',
	basePath: `${ENV.api}/docs/`,
	loadSidebar: true,
	alias: { '/.*/_sidebar.md': '/_sidebar.md' },
	subMaxLevel: 2,
	plugins: [footerAndHead],
};
