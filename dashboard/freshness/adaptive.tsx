import type { VNode } from 'preact';
import { freshShareAt, type AdaptiveStatus } from '../../protocol/cadence.ts';
import { Card, Empty, TurnOn } from '../components/card.tsx';
import { Fact } from '../components/text.tsx';
import { number, percent } from '../format.ts';
import { useStatus } from '../queries.ts';

const PURPOSE = 'Pages that crawlers ask for and that change often are rendered more often, and the others less.';

export function Adaptive(): VNode {
	const { options, adaptive } = useStatus();
	const survey = adaptive ? <Survey {...adaptive} /> : <Empty>Looking through the pages…</Empty>;
	return (
		<Card title="Adaptive cadence" isHalf>
			{options.adaptive ? (
				survey
			) : (
				<TurnOn yaml="adaptive: true">
					{PURPOSE} It costs the same renders, and estimates the share of hits that got a current page.
				</TurnOn>
			)}
		</Card>
	);
}

function Survey({
	freshShare,
	configuredFreshShare,
	plannedPerHour,
	budgetPerHour,
	isBudgetSpent,
	forecast,
}: AdaptiveStatus): VNode {
	const shareAt = (factor: number): string => percent(freshShareAt(forecast, factor * budgetPerHour));
	return (
		<>
			<dl class="figures">
				<Fact name="Hits that are current" detail="just now, by each page's age">
					{percent(freshShare)}
				</Fact>
				<Fact name="In the long run" detail={`${percent(configuredFreshShare)} at fixed cadences`}>
					{shareAt(1)}
				</Fact>
				<Fact
					name="Renders an hour"
					detail={`of a budget of ${number(budgetPerHour)}${isBudgetSpent ? ', which is spent' : ''}`}
				>
					{number(plannedPerHour)}
				</Fact>
			</dl>
			<p class="muted">
				{PURPOSE}
				{forecast.length > 0 &&
					` In the long run this budget keeps ${shareAt(1)} of hits current. Half of it would keep ${shareAt(0.5)}, and twice as much ${shareAt(2)}. All are estimates.`}
			</p>
		</>
	);
}
