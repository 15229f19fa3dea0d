import type { VNode } from 'preact';
import type { PageReport } from '../../protocol/page-report.ts';
import { Card } from '../components/card.tsx';
import { Table } from '../components/table.tsx';
import { Badge } from '../components/text.tsx';

const KINDS = { document: 'Document', script: 'Script', style: 'Style sheet', data: 'Data' };

export function Inputs({ inputs, explanation }: PageReport): VNode | null {
	const change = explanation?.lastChange;
	if (inputs.length === 0) return null;
	return (
		<Card title="What it is made from" note="a check asks for each of these again">
			<Table
				rows={inputs}
				keyOf={(_input, index) => index}
				whenEmpty=""
				columns={[
					{ title: 'Input', kind: 'name', cell: ({ url }) => url },
					{
						title: 'Note',
						kind: 'state',
						cell: ({ url, hasFailed }) => (
							<>
								{hasFailed && <Badge text="Failed" tone="bad" />}
								{url === change?.input && <Badge text="Changed last" tone="blue" />}
							</>
						),
					},
					{ title: 'Kind', kind: 'number', cell: ({ kind }) => KINDS[kind] },
				]}
			/>
		</Card>
	);
}
