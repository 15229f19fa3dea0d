// Plays a site and its renderer against a real Harper. An `origin` gives a URL's HTML, or else its result.
import { batchesOf } from '../../protocol/batches.ts';
import { htmlOf, postPage } from './crawler.ts';
import { range, urlOf } from './samples.ts';
import { until } from './wait.ts';

export const goodPage = (url) => htmlOf(`${url} boils a litre of water in a minute. `.repeat(4));
export const rowsOf = (urls) => urls.map((url) => ({ url, interval: '1h', nextRenderTime: Date.now() }));
export const urlsOn = (host, count) => range(count).map((index) => urlOf(`p/${index}`, host));

export const ACCIDENTS = {
	missing: () => ({ outcome: 'non-indexable', statusCode: 404 }),
	noindex: () => ({ outcome: 'non-indexable', statusCode: 200 }),
	redirected: () => ({ outcome: 'redirected', statusCode: 301, redirectedTo: '/' }),
	maintenance: () => htmlOf('We are making the shop even better, and will be back soon. '.repeat(4)),
};

export function rendererOn(harper) {
	const listOf = async (state) => (await harper.call(`pages?state=${state}&limit=1000`)).pages.map(({ url }) => url);
	const accidents = async () => (await harper.call('status')).accidents;
	const renderUntil = (what, origin, isDone) => until(what, () => render(origin).then(isDone), 120_000);

	async function render(origin, jobs) {
		const end = (job, answer) =>
			typeof answer === 'string' ? postPage(harper, job, answer) : harper.report(job, answer);
		for (const batch of batchesOf(jobs ?? (await harper.claim(50, 200)), 50)) {
			await Promise.all(batch.map((job) => end(job, origin(job.url))));
		}
	}

	async function renderAll(urls, origin = goodPage) {
		await harper.schedule(rowsOf(urls));
		await render(origin, await harper.claimAll(urls.length));
	}

	async function startAccident(urls, origin) {
		await renderAll(urls);
		await harper.schedule(rowsOf(urls));
		await renderUntil('an accident', origin, async () => (await accidents()).length === 1);
	}

	async function countDisplaced(urls) {
		let count = 0;
		for (const url of urls) count += Number((await (await harper.request(`page?url=${url}`)).text()) !== goodPage(url));
		return count + (await listOf('parked')).filter((url) => url.includes('redirected') && urls.includes(url)).length;
	}

	return { listOf, accidents, render, renderAll, renderUntil, startAccident, countDisplaced };
}
