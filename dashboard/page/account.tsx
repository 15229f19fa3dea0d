import type { VNode } from 'preact';
import type { RequestAccount } from '../../protocol/account.ts';
import type { ExplainedAccount } from '../../protocol/page-history.ts';
import { Card } from '../components/card.tsx';
import { Rules } from '../components/rules.tsx';
import { Table } from '../components/table.tsx';
import { Badge, Time, type Label } from '../components/text.tsx';
import { count, duration, list } from '../format.ts';

const PARTS: Record<RequestAccount['part'], Label> = {
	input: { text: 'Needed', tone: 'blue' },
	optional: { text: 'Optional', tone: 'plain' },
	ignored: { text: 'Ignored', tone: 'plain' },
	refused: { text: 'Not sent', tone: 'plain' },
};
const SHOWN_WAITS = 3;

export function Account(account: ExplainedAccount): VNode {
	const { at, durationMs, waits, requests, moreRequests, errors, atFault, rule } = account;
	const longest = waits.slice(0, SHOWN_WAITS).map((wait) => `${duration(wait.ms)} for ${wait.for}`);
	return (
		<Card title="What happened in its last render" note={<Time at={at} />}>
			{atFault && (
				<p>
					The request at fault is <code>{atFault}</code>.
				</p>
			)}
			<Rules rules={rule ? [rule] : []} />
			<p class="muted">
				It took {duration(durationMs)}
				{longest.length > 0 && `, and waited ${list(longest)}`}.
			</p>
			{errors.length > 0 && (
				<ul class="problem" aria-label="Errors of its scripts">
					{errors.map((error, index) => (
						<li key={index}>{error}</li>
					))}
				</ul>
			)}
			<Table
				rows={requests}
				keyOf={(_request, index) => index}
				whenEmpty="It made no request."
				columns={[
					{ title: 'Request', kind: 'name', cell: (request) => <Request {...request} /> },
					{ title: 'Part', kind: 'state', cell: ({ part }) => <Badge {...PARTS[part]} /> },
					{
						title: 'HTTP',
						kind: 'number',
						cell: ({ statusCode = 0 }) => (
							<span class={statusCode >= 400 ? 'problem' : undefined}>{statusCode || '–'}</span>
						),
					},
					{ title: 'Began after', kind: 'number', cell: ({ startMs }) => duration(startMs) },
					{
						title: 'Took',
						kind: 'number',
						cell: ({ part, durationMs: tookMs = null }) =>
							tookMs === null && part !== 'refused' ? 'never ended' : duration(tookMs),
					},
				]}
			/>
			{Boolean(moreRequests) && <p class="muted">And {count(moreRequests!, 'more request')}.</p>}
		</Card>
	);
}

function Request({ method, url, operation, error }: RequestAccount): VNode {
	return (
		<>
			{method} {url}
			{operation && ` (${operation})`}
			{error && <small class="line problem">{error}</small>}
		</>
	);
}
