import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { processTree, residentBytes } from '../../bench/queue-index/rendering/process-tree.ts';
import { openRenderer } from '../../renderer/open-renderer.ts';
import { CHROMIUM } from '../rendering/support.ts';
import { scratchFolder } from '../support/harper.ts';
import { proofSize } from '../support/proof-size.ts';
import { until } from '../support/wait.ts';
import { BROWSER, filledText, NEEDS_CHROMIUM, renderWith, serveFiles, shell } from './support.ts';

const NEEDS_LINUX = { skip: NEEDS_CHROMIUM.skip || (process.platform !== 'linux' && 'it reads /proc') };

/** A renderer whose browsers note their process ids as they start. */
async function openWatched(context, options) {
	const folder = scratchFolder();
	const [chromium, log] = [join(folder, 'chromium'), join(folder, 'started')];
	writeFileSync(chromium, `#!/bin/sh\necho $$ >> '${log}'\nexec '${CHROMIUM}' "$@"\n`, { mode: 0o755 });
	const renderer = await openRenderer({ ...BROWSER, chromium, ...options });
	context.after(() => renderer.close().then(() => rmSync(folder, { recursive: true })));
	return { renderer, started: () => readFileSync(log, 'utf8').trim().split('\n').map(Number) };
}

describe('a browser in trouble', { ...NEEDS_LINUX, concurrency: 2 }, () => {
	for (const [trouble, signal] of [
		['crashes', 'SIGKILL'],
		['hangs', 'SIGSTOP'],
	]) {
		test(`one that ${trouble} is replaced, and its page is rendered again`, async (context) => {
			const { renderer, started } = await openWatched(context, { hangMs: signal === 'SIGSTOP' ? 5000 : undefined });
			const [first] = started();
			const site = await serveFiles(context, {
				'/': () => (site.log.length === 1 && process.kill(-first, signal), shell('fill("Shoes")')),
			});
			assert.equal(filledText(await renderWith(renderer, site.origin)), 'Shoes');
			assert.equal(started().length, 2);
			await until('the first to end', () => !existsSync(`/proc/${first}`));
		});
	}

	test('one that is closed during a render is not replaced', async (context) => {
		const { renderer, started } = await openWatched(context, {});
		const site = await serveFiles(context, { '/': () => renderer.close().then(() => shell('fill("Shoes")')) });
		await assert.rejects(renderWith(renderer, site.origin), /the renderer was closed/);
		assert.equal(started().length, 1);
	});

	test('one that swells is replaced between pages', async (context) => {
		const { renderer, started } = await openWatched(context, { maxBrowserMemory: 1 });
		const site = await serveFiles(context, { '/': shell('fill("Shoes")') });
		await until('a second browser', async () => {
			assert.equal(filledText(await renderWith(renderer, site.origin)), 'Shoes');
			return started().length > 1;
		});
		await until('the first to end', () => !existsSync(`/proc/${started()[0]}`));
	});

	test('a page that never yields, or never unloads, costs only its own tab', async (context) => {
		const { renderer, started } = await openWatched(context, {});
		const stop = new AbortController();
		const site = await serveFiles(context, {
			'/busy': shell(`const call = new XMLHttpRequest(); call.open('GET', '/stop', false); call.send(); for (;;);`),
			'/stop': () => (setTimeout(() => stop.abort(new Error('too slow')), 200), ''),
			'/clingy': shell('fill("Shoes"); onpagehide = () => { for (;;); }'),
			'/': shell('fill("Shoes")'),
		});
		await assert.rejects(
			renderer.render({ url: `${site.origin}/busy`, deviceType: 'desktop' }, stop.signal),
			/too slow/,
		);
		for (const path of ['/clingy', '/'])
			assert.equal(filledText(await renderWith(renderer, site.origin + path)), 'Shoes');
		assert.equal(started().length, 1);
	});

	test('memory is flat over 5,000 renders', { skip: proofSize('it needs FULL_PROOF=1', false) }, async (context) => {
		const { renderer } = await openWatched(context, {});
		const site = await serveFiles(context, {
			'/': shell(`fetch('/api' + location.search).then((answer) => answer.text()).then(fill)`),
			'/api': ({ search }) => search,
		});
		const peaksMb = [];
		let pageCount = 0;
		async function renderInTurn() {
			while (pageCount < 5000) {
				const page = pageCount++;
				assert.equal(filledText(await renderWith(renderer, `${site.origin}?${page}`)), `?${page}`);
				site.log.length = 0;
				if (page % 50 !== 0) continue;
				const [thousand, usedMb] = [Math.floor(page / 1000), residentBytes(processTree(process.pid)) / 2 ** 20];
				peaksMb[thousand] = Math.max(peaksMb[thousand] ?? 0, Math.round(usedMb));
			}
		}
		await Promise.all([renderInTurn(), renderInTurn(), renderInTurn(), renderInTurn()]);
		context.diagnostic(`peak memory of each thousand renders, in MB: ${peaksMb}`);
		assert.ok(Math.max(...peaksMb.slice(2)) < 1.2 * Math.max(...peaksMb.slice(0, 2)));
	});
});
