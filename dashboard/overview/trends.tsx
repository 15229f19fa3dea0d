import type { VNode } from 'preact';
import { HOUR_MS } from '../../protocol/limits.ts';
import { Card } from '../components/card.tsx';
import { Chart } from '../components/chart.tsx';
import type { Mark } from '../components/plot.ts';
import { count, percent, sum } from '../format.ts';
import { useStatus } from '../queries.ts';
import { useHistory } from './history.ts';

/** Results come in batches, so a single second's rate is mostly noise. */
const SMOOTHED_SAMPLES = 5;

export function Trends({ marks }: { marks: Mark[] }): VNode {
	const { capacity, lateness } = useStatus();
	const {
		time = [],
		due = [],
		retrying = [],
		completedPerSecond = [],
		failedPerSecond = [],
		latenessP50 = [],
		latenessP95 = [],
	} = useHistory() ?? {};
	const shared = { times: time, marks, whenEmpty: 'Collecting the first samples…' };
	return (
		<>
			<Card title="Pages waiting" isHalf>
				<Chart
					{...shared}
					lines={[
						{ label: 'For a renderer', color: 'blue', style: 'area', values: due },
						{ label: 'For a retry', color: 'warn', values: retrying },
					]}
				/>
			</Card>
			<Card title="Renders a second" isHalf>
				<Chart
					{...shared}
					lines={[
						{ label: 'Done', color: 'good', style: 'area', values: smooth(completedPerSecond) },
						{ label: 'Failed', color: 'bad', values: smooth(failedPerSecond) },
						{ label: 'Needed', color: 'muted', style: 'dashed', values: time.map(() => capacity.demandPerSecond) },
					]}
				/>
			</Card>
			<Card title="How late due pages are" note={`in % of their cadence; the worst is ${percent(lateness.max)}`} isHalf>
				<Chart
					{...shared}
					lines={[
						{ label: 'Typical', color: 'blue', style: 'area', values: latenessP50.map(toPercent) },
						{ label: '95th percentile', color: 'warn', values: latenessP95.map(toPercent) },
					]}
				/>
			</Card>
		</>
	);
}

export function Upcoming(): VNode {
	const { upcoming, approximate } = useStatus();
	const hours = upcoming?.total ? upcoming.hours : [];
	return (
		<Card
			title="The coming 24 hours"
			note={upcoming && `${count(upcoming.total, 'render')}, ${approximate.upcoming}`}
			isHalf
		>
			<Chart
				times={hours.map((_renders, hour) => upcoming!.countedAt + hour * HOUR_MS)}
				lines={[{ label: 'Renders', color: 'blue', style: 'bars', values: hours }]}
				whenEmpty={upcoming ? 'Nothing comes due in the next 24 hours.' : 'Counting the schedule…'}
			/>
		</Card>
	);
}

function toPercent(share: number): number {
	return share * 100;
}

function smooth(values: number[]): number[] {
	return values.map((_value, index) => {
		const latest = values.slice(Math.max(0, index + 1 - SMOOTHED_SAMPLES), index + 1);
		return sum(latest, (value) => value) / latest.length;
	});
}
