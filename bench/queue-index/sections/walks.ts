/** These change every row of the corpus, which is then written again. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Invalidated, InvalidationList } from '../../../protocol/invalidation.ts';
import { HOUR_MS, SECOND_MS } from '../../../protocol/limits.ts';
import type { Explanation } from '../../../protocol/explain.ts';
import { asHarper, type Bench } from '../bench.ts';
import type { Corpus } from '../corpus.ts';
import { check, repeat, timeMs } from '../inside/measuring.ts';
import { idsFrom, rowAt, urlOf } from '../inside/rows.ts';
import { formatCount } from '../report/print.ts';
import { atMost, type Measurement } from '../report/report.ts';
import { applyRules, untilStage, untilWalked } from './rules.ts';

const INVALIDATIONS = 9;
const RULE_INTERVAL_MS = 6 * HOUR_MS;
const CHECKED_ROWS = 100;

export async function measureRuleEdit(_bench: Bench, corpus: Corpus): Promise<Measurement[]> {
	const harper = asHarper(corpus.engine);
	const { rows } = corpus.shape;
	const rules = [{ match: '/catalog/*', interval: RULE_INTERVAL_MS }];
	const startedAt = performance.now();
	const secondsTo = async (stages: string[]): Promise<number> => {
		await untilStage(harper, rules, stages);
		return (performance.now() - startedAt) / SECOND_MS;
	};
	try {
		await harper.setOptions({ rules });
		const [soon, applied] = [await secondsTo(['rest', 'applied']), await secondsTo(['applied'])];
		// The other half of the rows have a cadence of their own.
		for (const id of idsFrom(rows - CHECKED_ROWS, rows).filter((one) => rowAt(one, 0).fromSitemap)) {
			const { nextRenderTime } = await harper.connection.call<Explanation>(`explain?url=${urlOf(id)}`);
			check(nextRenderTime! <= Date.now() + RULE_INTERVAL_MS, 'a row has not followed the rule');
		}
		const edit = `A new cadence for half of ${formatCount(rows)} rows`;
		return [
			{ measure: `${edit}: until each is granted by it`, unit: 's', ours: soon, bar: atMost(60) },
			{ measure: `${edit}: until the last is stored with its new time`, unit: 's', ours: applied },
		];
	} finally {
		await applyRules(harper, harper.base.rules);
		await corpus.rewrite();
	}
}

export async function measureInvalidation(_bench: Bench, corpus: Corpus): Promise<Measurement[]> {
	const harper = asHarper(corpus.engine);
	const { connection } = harper;
	const { rows, due } = corpus.shape;
	const invalidate = (match: string): Promise<Invalidated> => connection.call('invalidate', { match, purge: true });
	const isApplied = async (): Promise<boolean> =>
		(await connection.call<InvalidationList>('invalidations')).invalidations.every((one) => one.isApplied);
	try {
		await invalidate('/no-such-page');
		await untilWalked('the first invalidation', isApplied);
		const startedAt = performance.now();
		const answersMs = await repeat(INVALIDATIONS, () => timeMs(() => invalidate('/catalog/*')));
		await untilWalked('the invalidations', isApplied);
		const walkSeconds = (performance.now() - startedAt) / SECOND_MS;
		const status = await harper.on(0, 'status');
		check(status.spilled ? status.due > due : status.due === rows, `only ${status.due} rows are due`);
		const pages = `${formatCount(rows)} pages`;
		return [
			{ measure: `The answer to invalidating ${pages}`, unit: 'ms', ours: answersMs, bar: atMost(50) },
			{ measure: `Making ${pages} due`, unit: 's', ours: walkSeconds },
		];
	} finally {
		await harper.on(0, 'dropInvalidations');
		await corpus.rewrite();
	}
}

/** Renderers are at work from the moment of the answer, and the corpus's backlog is ahead of every invalidated page. */
export async function measureMostHitFirst(_bench: Bench, corpus: Corpus): Promise<Measurement[]> {
	const harper = asHarper(corpus.engine);
	const { shape } = corpus;
	await harper.on(0, 'addHits', shape);
	try {
		await harper.connection.call('invalidate', { match: '/catalog/*' });
		const ours = (100 * (await harper.aside('grantsUntilMostHit', shape))) / shape.rows;
		const measure = `After invalidating ${formatCount(shape.rows)} pages, the grants until the most-hit 1% have been granted`;
		return [{ measure, unit: '% of the pages', ours, bar: atMost(2) }];
	} finally {
		await harper.on(0, 'dropInvalidations');
		// The leader ends the walk once it has seen that.
		await sleep(3 * SECOND_MS);
		await harper.aside('unmarkRows', shape);
	}
}
