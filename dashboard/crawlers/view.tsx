import type { VNode } from 'preact';
import { HOUR_MS } from '../../protocol/limits.ts';
import type { CrawlerHistory, CrawlerStatus, ServingCounts } from '../../protocol/serving.ts';
import { Card, Loaded, TurnOn } from '../components/card.tsx';
import { Chart } from '../components/chart.tsx';
import { Tabs } from '../components/controls.tsx';
import { Table, useStableOrder } from '../components/table.tsx';
import { Fact, Time } from '../components/text.tsx';
import { duration, number, percent } from '../format.ts';
import { CRAWLER_NAMES } from '../labels.ts';
import { useEvents } from '../overview/time-line.tsx';
import { useStatus } from '../queries.ts';
import { hrefOf, type ViewProps } from '../router.ts';
import { hitRateOf, hitsOf, missesOf, turnedAwayOf, unansweredOf } from './counts.ts';
import { PERIODS, useCrawlerHistory } from './history.ts';
import { RequestLog } from './log.tsx';

export function CrawlersView({ params }: ViewProps): VNode {
	if (useStatus().serving) return <Served params={params} />;
	return (
		<Card title="Serving crawlers">
			<TurnOn yaml={'serving:\n  hosts: [shop.example]\n  tokens: [choose-a-long-secret]'}>
				With it, your site's Prerender middleware gets the stored pages from <code>{location.origin}/prerender/</code>,
				and this view shows what each crawler got.
			</TurnOn>
		</Card>
	);
}

function Served({ params }: ViewProps): VNode {
	const { last = '24h', crawler } = params;
	const tabs = Object.entries(PERIODS).map(([period, text]) => ({
		text,
		href: hrefOf('crawlers', { ...params, last: period }),
		isCurrent: period === last,
	}));
	return (
		<>
			<Tabs label="Period" tabs={tabs} />
			<Loaded query={useCrawlerHistory(last, crawler)}>
				{(history) => (
					<>
						<Totals {...history} />
						<ByHour {...history} crawler={CRAWLER_NAMES[crawler as CrawlerStatus['crawler']]} />
						<ByCrawler {...history} params={params} />
					</>
				)}
			</Loaded>
			<RequestLog params={params} />
		</>
	);
}

function Totals({ requests, missWait, age }: CrawlerHistory): VNode {
	const { waitingMisses, discovered } = useStatus().serving!;
	return (
		<dl class="figures tiles">
			<Fact name="Hit rate" detail={`${number(hitsOf(requests))} got a stored page`}>
				{percent(hitRateOf(requests))}
			</Fact>
			<Fact name="Misses" detail={missWait ? `typically waited ${duration(missWait.p50Ms)}` : 'no page was stored'}>
				{number(missesOf(requests))}
			</Fact>
			<Fact name="Misses that got no page" detail={`${number(waitingMisses)} still to be rendered`}>
				{number(unansweredOf(requests))}
			</Fact>
			<Fact name="Typical age of a page" detail={age && `95% were under ${duration(age.p95Ms)}`}>
				{duration(age?.p50Ms ?? null)}
			</Fact>
			<Fact
				name="Discovered pages"
				href={hrefOf('pages', { state: 'discovered' })}
				detail="only crawlers asked for them"
			>
				{number(discovered)}
			</Fact>
		</dl>
	);
}

function ByHour({ since, hours, crawler }: CrawlerHistory & { crawler?: string }): VNode {
	const { now, fleet } = useStatus();
	const times = Array.from({ length: Math.floor((now - since) / HOUR_MS) + 1 }, (_, hour) => since + hour * HOUR_MS);
	const byTime = new Map(hours.map((hour) => [hour.at, hour]));
	const valuesOf = (read: (counts: ServingCounts) => number): number[] =>
		times.map((time) => (byTime.has(time) ? read(byTime.get(time)!) : 0));
	return (
		<Card title="Requests an hour" note={`of ${crawler ?? 'all crawlers'}${fleet ? ', on all nodes' : ''}`}>
			<Chart
				times={hours.length > 0 ? times : []}
				marks={useEvents()}
				whenEmpty="No request came in this time."
				lines={[
					{ label: 'Hits', color: 'good', style: 'area', values: valuesOf(({ hit }) => hit) },
					{ label: 'Stale hits', color: 'warn', values: valuesOf(({ stale }) => stale) },
					{ label: 'Misses, then rendered', color: 'blue', values: valuesOf(({ miss }) => miss) },
					{ label: 'Got no page', color: 'bad', values: valuesOf(unansweredOf) },
					{ label: 'Turned away', color: 'muted', style: 'dashed', values: valuesOf(turnedAwayOf) },
				]}
			/>
		</Card>
	);
}

function ByCrawler({ crawlers, params }: CrawlerHistory & ViewProps): VNode {
	const order = useStableOrder(crawlers.map(({ crawler }) => crawler));
	const link = (crawler: CrawlerStatus['crawler'] | undefined, text: string): VNode => (
		<a class={crawler ? undefined : 'button'} href={hrefOf('crawlers', { last: params.last, crawler })}>
			{text}
		</a>
	);
	return (
		<Card title="By crawler" actions={params.crawler && link(undefined, 'All crawlers')}>
			<Table
				rows={order.flatMap((name) => crawlers.find(({ crawler }) => crawler === name) ?? [])}
				keyOf={({ crawler }) => crawler}
				whenEmpty="No crawler has asked for a page in this time."
				columns={[
					{ title: 'Crawler', kind: 'name', cell: ({ crawler }) => link(crawler, CRAWLER_NAMES[crawler]) },
					{ title: 'Hit rate', kind: 'number', cell: (row) => percent(hitRateOf(row)) },
					{ title: 'Hits', kind: 'number', cell: (row) => number(hitsOf(row)) },
					{ title: 'Stale hits', kind: 'number', cell: ({ stale }) => number(stale) },
					{ title: 'Misses', kind: 'number', cell: (row) => number(missesOf(row)) },
					{ title: 'Got no page', kind: 'number', cell: (row) => number(unansweredOf(row)) },
					{ title: 'Turned away', kind: 'number', cell: (row) => number(turnedAwayOf(row)) },
					{ title: 'Last seen', kind: 'number', cell: ({ lastSeenAt }) => <Time at={lastSeenAt} /> },
				]}
			/>
		</Card>
	);
}
