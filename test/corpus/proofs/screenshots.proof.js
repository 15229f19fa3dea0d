import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before } from 'node:test';
import pixelmatch from 'pixelmatch';
import { PNG } from 'pngjs';
import { openBrowser } from '../../../renderer/browser/index.ts';
import { CORPUS } from '../server/files.js';
import { assertRendered, NO_RULE, PAGES } from './pages.js';
import { isChosen, OPTIONS, ownSite, proof } from './support.js';

const KEPT = join(CORPUS, '.local/screenshots');
/** Fewer than one short word has. */
const MAX_DIFFERENT_PIXELS = 50;

function assertAlike(pictures, name) {
	const [live, stored] = [PNG.sync.read(pictures.live), PNG.sync.read(pictures.stored)];
	const isSameSize = live.width === stored.width && live.height === stored.height;
	const different = isSameSize ? pixelmatch(live.data, stored.data, null, live.width, live.height) : 'All';
	if (different <= MAX_DIFFERENT_PIXELS) return;
	mkdirSync(KEPT, { recursive: true });
	for (const kind of ['live', 'stored']) writeFileSync(join(KEPT, `${name}-${kind}.png`), pictures[kind]);
	assert.fail(`${different} pixels differ: see ${join(KEPT, name)}-*.png`);
}

proof('screenshots', 'Without scripts and the site’s stylesheets, a stored page looks as the live one', () => {
	let browser;
	before(async () => (browser = await openBrowser({ ...OPTIONS, load: ['images'] })));
	after(() => browser.close());
	return async (context, definition) => {
		const site = await ownSite(context, definition);
		// The live page would have a dialog that the stored one rightly lacks, and its carousel would move on.
		Object.assign(site.switches, { consent: false, animation: !definition.moving });
		for (const { name, id } of PAGES.filter((page) => isChosen(page.name))) {
			await context.test(name, async () => {
				const job = { url: site.urlOf(id), deviceType: 'desktop', dueAt: Date.now(), ...NO_RULE };
				const inspection = await browser.inspect(job, AbortSignal.timeout(120_000), true);
				assertRendered(inspection.rendering);
				assert.doesNotMatch(String(inspection.rendering.content), /(?:<link\b[^>]*|@import[^;]*)\/assets\/[^>;]*\.css/);
				assertAlike(inspection, `${site.name}-${id ?? 'list'}`);
			});
		}
	};
});
