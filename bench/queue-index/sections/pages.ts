import { QueueClient, type PagesQuery } from '../../../client/index.ts';
import { asHarper, type Bench } from '../bench.ts';
import type { Corpus } from '../corpus.ts';
import { checkCount, repeat, timeMs, type Rounds } from '../inside/measuring.ts';
import { HOSTS } from '../inside/rows.ts';
import { formatCount } from '../report/print.ts';
import { ratioAtLeast, type Measurement } from '../report/report.ts';

const SHOWN = 5;
const MATCH = '*/products/*';

/** What the dashboard's page browser asks for. Release c354927 read every row for the last two, as their baselines do. */
export async function measurePages({ plan }: Bench, { engine, shape }: Corpus): Promise<Measurement[]> {
	const { url, setup } = asHarper(engine).process;
	const client = new QueueClient({ url, ...setup.credentials });
	const time = (work: () => Promise<void>): Promise<Rounds> => repeat(plan.rounds, () => timeMs(work));
	const timeList = (query: PagesQuery): Promise<Rounds> =>
		time(async () => checkCount('pages', (await client.pages({ ...query, limit: SHOWN })).pages.length, SHOWN));
	await engine.on(0, 'addHits', shape);
	const readEveryRow = (match?: string): Promise<number> => engine.aside('readEveryRow', { rows: shape.rows, match });
	const count = async (): Promise<void> => checkCount('pages', await client.countPages({ match: MATCH }), shape.rows);
	const size = `of ${formatCount(shape.rows)} rows`;
	const [unit, faster] = ['ms', { isSpeedup: true, bar: ratioAtLeast(10) }];
	return [
		{
			measure: `The first pages of one host, ${size}`,
			unit,
			ours: await timeList({ match: `https://${HOSTS.at(-1)}/*` }),
		},
		{
			measure: `The first pages by their next render, ${size}`,
			unit,
			ours: await timeList({ sort: 'nextRenderTime' }),
		},
		{
			measure: `The first pages by their hits, ${size}, against reading every row`,
			unit,
			ours: await timeList({ sort: 'hits', order: 'desc' }),
			baseline: await readEveryRow(),
			...faster,
		},
		{
			measure: `Counting the pages that match a pattern, ${size}, against reading every row`,
			unit,
			ours: await time(count),
			baseline: await readEveryRow(MATCH),
			...faster,
		},
	];
}
