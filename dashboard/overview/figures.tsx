import type { VNode } from 'preact';
import type { Status } from '../../protocol/status.ts';
import { Fact } from '../components/text.tsx';
import { hitRateOf } from '../crawlers/counts.ts';
import { useCrawlerHistory } from '../crawlers/history.ts';
import { bytes, count, duration, number, percent, UNKNOWN } from '../format.ts';
import { hasChecks } from '../freshness/checks.tsx';
import { useStatus } from '../queries.ts';
import { hrefOf } from '../router.ts';

const OFF = 'Off';

export function Figures(): VNode {
	const status = useStatus();
	const { capacity, approximate, serving, adaptive, options, checks, pages } = status;
	const about = (field: 'failing' | 'parked'): string => `${approximate[field] ? '≈ ' : ''}${number(status[field])}`;
	return (
		<dl class="figures tiles">
			<Fact name="Pages due" detail={approximate.due ?? `${number(status.leased)} of them being rendered`}>
				{number(capacity.backlog)}
			</Fact>
			<Fact name="Time to catch up" detail={noteOnDrain(status)}>
				{capacity.drainMs && status.rendererCounts.active > 0 ? duration(capacity.drainMs) : UNKNOWN}
			</Fact>
			<Fact name="Renders a second" detail={`the schedule needs ${number(capacity.demandPerSecond)}`}>
				{number(capacity.recentPerSecond ?? capacity.throughputPerSecond)}
			</Fact>
			<Fact
				name="Renderer slots needed"
				detail={
					capacity.renderTimeMs === null
						? 'a slot renders one page at a time'
						: `${number(capacity.slotsBusy)} busy, at ${duration(capacity.renderTimeMs)} a render`
				}
			>
				{number(capacity.slotsNeeded)}
			</Fact>
			<Fact name="Failing pages" href={hrefOf('pages', { state: 'failing' })} detail="their last render failed">
				{about('failing')}
			</Fact>
			<Fact name="Parked pages" href={hrefOf('pages', { state: 'parked' })} detail="moved, gone or noindex">
				{about('parked')}
			</Fact>
			<Fact name="Crawler hit rate" href={hrefOf('crawlers')} detail="in the last 24 hours">
				{serving ? <HitRate /> : OFF}
			</Fact>
			<Fact name="Hits that are current" href={hrefOf('freshness')} detail="estimated by adaptive cadence">
				{options.adaptive ? percent(adaptive?.freshShare ?? null) : OFF}
			</Fact>
			<Fact name="Renders avoided" href={hrefOf('freshness')} detail="by checking for changes first">
				{hasChecks(options) ? number(checks.rendersAvoided) : OFF}
			</Fact>
			<Fact name="Disk for pages" href={hrefOf('freshness')} detail={pages && count(pages.stored, 'stored page')}>
				{pages ? bytes(pages.bytes) : UNKNOWN}
			</Fact>
		</dl>
	);
}

function HitRate(): VNode {
	const { data } = useCrawlerHistory('24h');
	return <>{percent(data ? hitRateOf(data.requests) : null)}</>;
}

/** What the estimate leaves out, or why there is none. */
function noteOnDrain({
	status,
	due,
	adaptive,
	rendererCounts,
	capacity: { blocked, drainMs, verdict },
}: Status): string {
	if (status === 'paused') return 'rendering is paused';
	if (rendererCounts.active === 0) return 'no renderer is working';
	if (adaptive?.isBudgetSpent && due > 0) return 'the render budget is spent';
	if (blocked > 0 && blocked >= due) return 'every due page waits for its host';
	if (drainMs === null && due > 0) return verdict === 'falling-behind' ? 'never, at this rate' : 'still measuring';
	if (blocked > 0) return `without ${count(blocked, 'page')} whose host is paused or down`;
	return drainMs ? 'at the recent rate' : 'nothing is waiting';
}
