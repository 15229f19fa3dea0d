import type { VNode } from 'preact';
import { HOUR_MS } from '../../protocol/limits.ts';
import { Card } from '../components/card.tsx';
import { Table } from '../components/table.tsx';
import { Badge, Time } from '../components/text.tsx';
import { number, percent } from '../format.ts';
import { useStatus } from '../queries.ts';

export function Renderers(): VNode {
	const { renderers, approximate, now } = useStatus();
	return (
		<Card title="Renderers" note={approximate.renderers}>
			<Table
				rows={renderers.filter(({ isActive, lastSeenAt }) => isActive || now - lastSeenAt < HOUR_MS)}
				keyOf={({ id }) => id}
				whenEmpty={
					<>
						No renderer has asked for work lately. Start one with <code>render-sweep work --browser</code>.
					</>
				}
				columns={[
					{ title: 'Renderer', kind: 'name', cell: ({ id }) => id },
					{
						title: 'State',
						kind: 'state',
						cell: ({ isActive }) =>
							isActive ? <Badge text="Working" tone="good" /> : <Badge text="Gone" tone="plain" />,
					},
					{ title: 'Rendering', kind: 'number', cell: ({ leased }) => number(leased) },
					{ title: 'Per second', kind: 'number', cell: ({ perSecond }) => number(perSecond) },
					{ title: 'Failed', kind: 'number', cell: ({ failureRate }) => percent(failureRate) },
					{ title: 'Last seen', kind: 'number', cell: ({ lastSeenAt }) => <Time at={lastSeenAt} /> },
				]}
			/>
		</Card>
	);
}
