/** What a crawler would get for a page just now, and why. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { quote } from '../../protocol/errors.ts';
import type { CrawlerOutlook } from '../../protocol/page-report.ts';
import type { Standing } from '../../protocol/serving.ts';
import { sayDuration } from '../../protocol/words.ts';
import { backoffOf } from '../domain/miss.ts';
import type { StoredVerdict } from '../domain/page.ts';
import { isExcluded } from '../domain/rules.ts';
import { isServed } from '../domain/ruling.ts';
import { answerFor, pageInForce } from '../domain/standing.ts';
import { standingNow } from '../lists/page-facts.ts';
import type { StoredHoldings } from '../pages/holdings.ts';
import type { Context } from '../sync/context.ts';

const BECAUSE: Record<Standing, string> = {
	fresh: '',
	overdue: ', marked as stale because its next render is late by more than its cadence',
	invalidated: ', marked as stale because it was invalidated',
	expired: 'What is stored is too old to serve',
	purged: 'What was stored has been purged',
	missing: 'No page is stored',
};

export function outlookOf(context: Context, holdings: StoredHoldings): CrawlerOutlook {
	const { key, row, verdict } = holdings;
	const options = context.options();
	const without = (answer: CrawlerOutlook['answer'], summary: string): CrawlerOutlook => ({
		answer,
		verdictStatus: null,
		summary,
	});
	if (!options.serving) return without('nothing', 'Crawlers get no page from here, because serving is off.');
	if (!isServed(options, key)) {
		return without('nothing', 'Crawlers do not get it from here, because its host is not in serving.hosts.');
	}
	if (isExcluded(options, splitCacheKey(key).url)) {
		return without('nothing', 'Crawlers do not get it from here, because a rule excludes it.');
	}
	const standing = standingNow(context, holdings);
	const answer = answerFor(standing);
	if (!answer) {
		const backoffMs = backoffOf(row, context.clock.now(), verdict);
		return backoffMs > 0
			? without(
					'nothing',
					`${BECAUSE[standing]} and its renders fail, so for ${sayDuration(backoffMs)} crawlers get HTTP 504.`,
				)
			: without('miss', `${BECAUSE[standing]}, so a crawler has to wait for a render.`);
	}
	if (!pageInForce(holdings)) {
		const summary = `Crawlers get ${describeVerdict(verdict!)}${BECAUSE[standing]}.`;
		return { answer, verdictStatus: verdict!.statusCode, summary };
	}
	const kept = row?.failingSince === undefined ? '' : ' It is the last good one: no later render has replaced it.';
	return without(answer, `Crawlers get the stored page${BECAUSE[standing]}.${kept}`);
}

function describeVerdict({ statusCode, headers: { location }, reason }: StoredVerdict): string {
	if (reason === 'soft-404') return 'HTTP 404, since the site shows for it what it shows for a made-up path';
	if (location !== undefined) return `a redirect (HTTP ${statusCode}) to ${quote(location)}`;
	return statusCode < 300 ? 'a page that says noindex' : `HTTP ${statusCode}, and no stored page`;
}
