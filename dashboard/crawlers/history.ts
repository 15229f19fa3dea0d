import type { UseQueryResult } from '@tanstack/preact-query';
import type { CrawlerHistory } from '../../protocol/serving.ts';
import { get } from '../api.ts';
import { useScan } from '../queries.ts';

export const PERIODS: Record<string, string> = { '24h': '24 hours', '7d': '7 days', '30d': '30 days' };

export function useCrawlerHistory(last: string, crawler?: string): UseQueryResult<CrawlerHistory> {
	return useScan(['crawler_history', last, crawler], (signal) => get('crawler_history', { last, crawler }, signal));
}
