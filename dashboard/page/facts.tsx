import type { VNode } from 'preact';
import type { Explanation } from '../../protocol/explain.ts';
import { CADENCE_SOURCES, OUTCOMES } from '../../protocol/page-words.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { Fact, Time } from '../components/text.tsx';
import { duration, number } from '../format.ts';
import { DueTime } from '../pages/table.tsx';
import { useStatus } from '../queries.ts';
import { hrefOf } from '../router.ts';
import { PageLink } from './link.tsx';

export function PageFacts(page: Explanation): VNode {
	const { fleet, serving } = useStatus();
	const { lastOutcome, lastStatusCode, redirectedTo, lastChange, lastHitAt, failingSince } = page;
	return (
		<dl class="facts">
			<Fact name="Cadence" detail={describeCadence(page)}>
				every {duration(page.interval)}
			</Fact>
			<Fact name="Due">
				<DueTime at={page.nextRenderTime} />
			</Fact>
			<Fact name="Last result" detail={lastOutcome && <Time at={page.lastEndedAt} />}>
				{lastOutcome === null ? 'None yet' : OUTCOMES[lastOutcome]}
				{lastStatusCode !== null && `, HTTP ${lastStatusCode}`}
			</Fact>
			{redirectedTo && (
				<Fact name="Redirects to">
					<PageLink url={redirectedTo} deviceType={page.deviceType} />
				</Fact>
			)}
			<Fact name="Last change" detail={lastChange?.input && `found in ${lastChange.input}`}>
				<Time at={lastChange?.at ?? null} whenNone="None seen yet" />
			</Fact>
			<Fact
				name="Crawler hits"
				href={serving ? hrefOf('crawlers', { search: `${maskPasswords(page.url)}*` }) : undefined}
				detail={
					lastHitAt && (
						<>
							latest: <Time at={lastHitAt} />
						</>
					)
				}
			>
				{number(page.hits)}
			</Fact>
			{failingSince !== null && (
				<Fact name="Began to fail" detail={page.lastError}>
					<Time at={failingSince} />
				</Fact>
			)}
			{fleet && <Fact name="Node">{page.owner}</Fact>}
		</dl>
	);
}

function describeCadence({ interval, configuredInterval, intervalSource }: Explanation): string {
	const source = CADENCE_SOURCES[intervalSource];
	return interval === configuredInterval ? source : `adapted; it was ${duration(configuredInterval)}, ${source}`;
}
