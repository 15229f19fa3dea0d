import { HOUR_MS } from '../../protocol/limits.ts';
import type { CrawlerHistory, CrawlerHistoryFilter } from '../../protocol/serving.ts';
import type { CrawlerReading } from '../memory/index.ts';
import { paced } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { addReadings, HOUR_PREFIX, hourKey, scanHistory, timeOfHourKey } from './history-records.ts';
import { sumUp, totalCounts } from './status.ts';

/** The counts of every node, also of one that has since left, up to a few seconds ago. */
export async function readCrawlerHistory(
	{ store, clock }: Context,
	{ last, crawler }: CrawlerHistoryFilter,
): Promise<CrawlerHistory> {
	const since = Math.floor((clock.now() - last) / HOUR_MS) * HOUR_MS;
	const byHour = new Map<number, CrawlerReading[]>();
	let all: CrawlerReading[] = [];
	const records = scanHistory<CrawlerReading[]>(store, HOUR_PREFIX, hourKey(since, ''));
	for await (const [key, stored] of paced(clock, records)) {
		const readings = stored.filter((reading) => reading.crawler === (crawler ?? reading.crawler));
		const at = timeOfHourKey(key);
		if (readings.length > 0) byHour.set(at, addReadings(byHour.get(at) ?? [], readings));
		all = addReadings(all, readings);
	}
	const hours = [...byHour].map(([at, readings]) => ({ at, ...totalCounts(readings) }));
	return { since, ...sumUp(all), hours };
}
