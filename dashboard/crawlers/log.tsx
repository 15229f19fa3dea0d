import type { VNode } from 'preact';
import type { CrawlerLog, CrawlerRequest } from '../../protocol/serving.ts';
import { get } from '../api.ts';
import { Card, Loaded } from '../components/card.tsx';
import { Button, Form, Select, TextField, type Fields } from '../components/controls.tsx';
import { useHold } from '../components/hold.ts';
import { Pager } from '../components/pager.tsx';
import { Table } from '../components/table.tsx';
import { Badge, Time } from '../components/text.tsx';
import { duration, list } from '../format.ts';
import { CRAWLER_NAMES, optionsOf, RESULT_LABELS } from '../labels.ts';
import { PageLink } from '../page/link.tsx';
import { patternOf } from '../pages/list.ts';
import { useScan } from '../queries.ts';
import { navigate, type ViewProps } from '../router.ts';

const SHOWN_REQUESTS = 50;

const ANSWERS = { '': 'Any', 'any-hit': 'Any hit', 'any-miss': 'Any miss', ...optionsOf('Any', RESULT_LABELS) };

export function RequestLog({ params }: ViewProps): VNode {
	const { search = '', crawler, result, since, until, after, last } = params;
	const { isHeld, handlers } = useHold();
	const filter = { match: patternOf(search), crawler, result, since, until, after, limit: SHOWN_REQUESTS };
	const query = useScan(['crawler_log', filter], (signal) => get<CrawlerLog>('crawler_log', filter, signal), isHeld);
	const submit = (fields: Fields): void =>
		navigate('crawlers', { last, ...fields, since: toEpoch(fields.since), until: toEpoch(fields.until) });
	return (
		<Card title="What crawlers got" note={isHeld ? 'standing still while you look' : 'the latest first'}>
			<Form class="inline" onSubmit={submit}>
				<TextField label="URL or pattern" name="search" value={search} example="/products/*" />
				<TextField label="From" name="since" type="datetime-local" value={toLocal(since)} />
				<TextField label="Until" name="until" type="datetime-local" value={toLocal(until)} />
				<Button>Search</Button>
				<Select label="Crawler" name="crawler" value={crawler} options={{ '': 'Any', ...CRAWLER_NAMES }} />
				<Select label="Answer" name="result" value={result} options={ANSWERS} />
			</Form>
			<Loaded query={query}>
				{(log) => (
					<>
						<div {...handlers} aria-busy={query.isPlaceholderData}>
							<Requests {...log} />
						</div>
						<Pager view="crawlers" params={params} next={log.next} />
					</>
				)}
			</Loaded>
		</Card>
	);
}

/** The address has epoch milliseconds, so that it means the same in any time zone. */
function toEpoch(local: string): number | undefined {
	return Date.parse(local) || undefined;
}

function toLocal(epochMs: string | undefined): string | undefined {
	const date = new Date(Number(epochMs));
	return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16);
}

function Requests({ requests, unreachable }: CrawlerLog): VNode {
	return (
		<>
			{unreachable.length > 0 && (
				<p class="problem">No answer came from {list(unreachable)}, so its last requests may be missing.</p>
			)}
			<Table
				rows={requests}
				keyOf={(_request, index) => index}
				whenEmpty="No request matches."
				columns={[
					{ title: 'Page', kind: 'name', cell: (request) => <Asked {...request} /> },
					{ title: 'Answer', kind: 'state', cell: ({ result }) => <Badge {...RESULT_LABELS[result]} /> },
					{ title: 'Crawler', kind: 'number', cell: ({ crawler }) => CRAWLER_NAMES[crawler] },
					{ title: 'HTTP', kind: 'number', cell: ({ status }) => status },
					{ title: "Page's age", kind: 'number', cell: ({ ageMs }) => duration(ageMs) },
					{ title: 'Waited', kind: 'number', cell: ({ waitMs }) => duration(waitMs) },
					{ title: 'When', kind: 'number', cell: ({ at }) => <Time at={at} /> },
				]}
			/>
		</>
	);
}

function Asked({ url, deviceType, userAgent }: CrawlerRequest): VNode {
	return (
		<>
			<PageLink url={url} deviceType={deviceType} />
			<small class="agent" title={userAgent}>
				{userAgent}
			</small>
		</>
	);
}
