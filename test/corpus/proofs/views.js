// What a reader gets from a page: its visible text, its links and its metadata.
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { deviceOf } from '../../../renderer/devices.ts';
import { CHROMIUM, OFFLINE } from '../../rendering/support.ts';

const PLAIN_WAIT_MS = 15_000;
export const CONSENT_DIALOGS = '#klaro, #cc-main';

/** Runs in the page. It follows shadow roots and slots, as the screen does. */
function readView(leftOut) {
	const links = [];
	function textOf(node, isVisible) {
		if (node.nodeType === Node.TEXT_NODE) return isVisible ? node.data.replace(/\s+/g, ' ') : '';
		if (node.nodeType !== Node.ELEMENT_NODE || node.matches(leftOut)) return '';
		const { display, opacity, visibility } = getComputedStyle(node);
		if (display === 'none' || Number(opacity) < 0.1) return '';
		if (node.matches('a[href]')) links.push(node.href);
		const assigned = node.assignedNodes?.() ?? [];
		const children = assigned.length > 0 ? assigned : [...(node.shadowRoot ?? node).childNodes];
		const text = children.map((child) => textOf(child, visibility === 'visible')).join('');
		return /^(?:inline|contents)/.test(display) ? text : `\n${text}\n`;
	}
	const lines = textOf(document.body)
		.split('\n')
		.map((line) => line.replace(/ +/g, ' ').trim());
	const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
	return {
		text: lines.filter(Boolean),
		links,
		title: document.title,
		language: document.documentElement.lang,
		description: all('meta[name=description]', (tag) => tag.content),
		robots: all('meta[name=robots]', (tag) => tag.content),
		canonical: all('link[rel=canonical]', (tag) => tag.href),
		openGraph: all('meta[property^="og:"]', (tag) => `${tag.getAttribute('property')} ${tag.content}`),
		structuredData: all('script[type="application/ld+json"]', (tag) => JSON.parse(tag.textContent)),
	};
}

/** A Chromium that has nothing of the renderer in it. */
export async function openPlainBrowser() {
	const browser = await chromium.launch({ executablePath: CHROMIUM, args: [OFFLINE] });
	const { viewport } = deviceOf('desktop');
	const withoutScripts = await browser.newContext({ viewport, javaScriptEnabled: false });

	async function inPage(opening, site, show, unseen) {
		const page = await opening;
		try {
			await show(page);
			const leftOut = [CONSENT_DIALOGS, site.definition.moving, unseen].filter(Boolean).join();
			// The function goes as text, since tsx would add its own helpers' names to it.
			const view = await page.evaluate(`{ const __name = (f) => f; (${readView})(${JSON.stringify(leftOut)}) }`);
			return { view, hasConsentDialog: await page.locator('#klaro .cm-modal, #cc-main .cm').first().isVisible() };
		} finally {
			await page.close();
		}
	}

	return {
		close: () => browser.close(),
		live: (site, url) =>
			inPage(
				browser.newPage({ viewport }),
				site,
				async (page) => {
					await page.goto(url, { timeout: 120_000 });
					await sleep(PLAIN_WAIT_MS);
				},
				'noscript',
			),
		/** Without scripts, and with nothing from the site's own origin. */
		stored: (site, url, body) =>
			inPage(withoutScripts.newPage(), site, async (page) => {
				await page.route(`${site.origins.site}/**`, (route) =>
					route.request().isNavigationRequest()
						? route.fulfill({ body, contentType: 'text/html; charset=utf-8' })
						: route.abort(),
				);
				await page.goto(url, { timeout: 120_000 });
			}),
	};
}
