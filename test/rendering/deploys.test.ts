import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { CANARIES_PER_KIND } from '../../protocol/deploys.ts';
import { DeployedSite, workThrough } from '../support/deployed-site.ts';
import { useHarper } from '../support/harper.ts';
import { proofSize } from '../support/proof-size.ts';
import { urlOf } from '../support/samples.ts';

describe('canaries on a real Harper', () => {
	const harper = useHarper({ options: { maxRenderAge: '7d', canaries: true } });

	test('a deploy renders few pages if it changes none, one kind if it changes that, and all if it changes all', async (context) => {
		const counts = proofSize({ item: 120, rare: 30 }, { item: 7000, list: 2000, post: 900, rare: 100 });
		const site = new DeployedSite();
		const names = DeployedSite.names(counts);
		const allowed = proofSize(2 * (CANARIES_PER_KIND + 15), 0.05 * names.length);
		async function pass(touches) {
			if (touches) site.deploy(touches);
			await workThrough([harper], site, names);
			context.diagnostic(`${site.renders.length} renders of ${names.length} pages`);
			return site.renders;
		}

		await pass();
		const { length } = await pass(() => false);
		assert.ok(length <= allowed, `${length} renders`);
		const saved = site.spared(names).length;
		const { checks } = await harper.untilStatus('the count', ({ deploys }) => deploys[0].rendersSaved === saved);
		assert.deepEqual([checks.savedByCanaries, checks.failedVerifications], [saved, 0]);
		const metrics = await (await harper.request('metrics')).text();
		assert.ok(metrics.includes(`render_sweep_renders_saved_total{by="canaries"} ${saved}\n`));

		const renders = await pass((name) => name.startsWith('rare'));
		assert.equal(renders.filter((name) => name.startsWith('rare')).length, counts.rare);
		assert.ok(renders.length <= allowed + counts.rare, `${renders.length} renders`);
		const { deploys } = await harper.call('status');
		assert.ok(deploys[0].kinds[0].state === 'changed' && deploys[0].kinds[0].example.startsWith(urlOf('rare')));

		assert.deepEqual((await pass(() => true)).toSorted(), names.toSorted());
	});
});
