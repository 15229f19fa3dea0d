import type { VNode } from 'preact';
import { useStatus } from '../queries.ts';
import { Figures } from './figures.tsx';
import { Fleet } from './fleet.tsx';
import { Headline } from './headline.tsx';
import { Renderers } from './renderers.tsx';
import { TimeLine, useEvents } from './time-line.tsx';
import { Trends, Upcoming } from './trends.tsx';

export function OverviewView(): VNode {
	const { fleet } = useStatus();
	const events = useEvents();
	return (
		<>
			<Headline />
			<Figures />
			{fleet && <Fleet nodes={fleet} />}
			<Trends marks={events} />
			<Upcoming />
			<TimeLine events={events} />
			<Renderers />
		</>
	);
}
