import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startWorker } from '../rendering/support.ts';
import { htmlOf } from '../support/crawler.ts';
import { NEEDS_CHROMIUM, useDashboard } from '../support/dashboard.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { DAY, range, urlOf } from '../support/samples.ts';

describe('the first screen of a node whose worker is well', NEEDS_CHROMIUM, () => {
	const harper = useHarper();
	const openTab = useDashboard();

	async function openGreen(context) {
		await harper.schedule([{ url: urlOf('later'), nextRenderTime: Date.now() + DAY }]);
		startWorker(context, { ...ADMIN, nodes: [harper.url], render: ({ url }) => htmlOf(url) });
		const { sees } = await openTab(context, harper, '');
		const isGreen = () => sees('.headline.good', 'Keeping up');
		await isGreen();
		async function warnsOf(kind, tone, text) {
			await sees(`.headline.${tone}`, text);
			const metrics = await (await harper.request('metrics')).text();
			assert.ok(metrics.includes(`\nrender_sweep_risk{kind="${kind}"} 1\n`), kind);
		}
		return { isGreen, warnsOf };
	}

	test('is not green while the disk is low or full', async (context) => {
		const { isGreen, warnsOf } = await openGreen(context);
		const { freeBytes } = (await harper.call('status')).disk;
		await harper.setOptions({ diskReserve: Math.round(0.7 * freeBytes) });
		await warnsOf('disk-low', 'warn', /The disk is low.*Free some space before/s);
		await harper.setOptions({ diskReserve: 3 * freeBytes });
		await warnsOf('disk-full', 'bad', /The disk is nearly full.*Free some space\./s);
		await harper.setOptions({});
		await isGreen();
	});

	test('is not green while the change feed is down', async (context) => {
		const { isGreen, warnsOf } = await openGreen(context);
		await harper.renewalStep('breakFeed');
		await warnsOf('feed-down', 'bad', /The change feed is down.*restart the node/s);
		await harper.renewalStep('mendFeed');
		await isGreen();
	});

	test('is not green while the render budget is spent', async (context) => {
		const { isGreen, warnsOf } = await openGreen(context);
		await harper.setOptions({ adaptive: { rendersPerHour: 10 } });
		await harper.untilStatus('the budget', ({ adaptive }) => adaptive?.budgetPerHour === 10);
		await harper.schedule(range(200).map((name) => ({ url: urlOf(name), nextRenderTime: Date.now() })));
		await warnsOf('budget-spent', 'warn', /The render budget is spent.*raise adaptive\.rendersPerHour/s);
		await harper.setOptions({});
		await isGreen();
	});
});
