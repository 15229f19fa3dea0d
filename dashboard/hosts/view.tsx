import type { VNode } from 'preact';
import { hostOfUrl, normalizeHost } from '../../protocol/cache-key.ts';
import type { FailingHost } from '../../protocol/failures.ts';
import type { HostLoad } from '../../protocol/hosts.ts';
import { ActionButton } from '../components/actions.tsx';
import { Card } from '../components/card.tsx';
import { Button, Form, TextField } from '../components/controls.tsx';
import { Table, useStableOrder } from '../components/table.tsx';
import { Badge, type Label } from '../components/text.tsx';
import { duration, number, UNKNOWN } from '../format.ts';
import { pause, resume, usePauses } from '../pauses.ts';
import { useStatus } from '../queries.ts';
import { hrefOf, navigate, type ViewProps } from '../router.ts';
import { useFailingHosts } from './failing.ts';
import { RetryButton } from './retry.tsx';

interface HostRow {
	host: string;
	isPaused: boolean;
	/** Unset for a host that has had no page due, or is not among the busiest. */
	load?: HostLoad;
	failure?: FailingHost;
}

const MAX_ROWS = 300;

export function HostsView({ params: { host: asked } }: ViewProps): VNode {
	const { hosts, approximate, fleet, hostname } = useStatus();
	const loads = new Map(hosts.map((load) => [load.host, load]));
	const failures = new Map(useFailingHosts().hosts.map((failure) => [failure.host, failure]));
	const paused = new Set(usePauses().data?.pauses.flatMap(({ host }) => host ?? []));
	const listed = useStableOrder([...loads.keys(), ...paused, ...failures.keys()]).slice(0, MAX_ROWS);
	const named = asked && (hostOfUrl(asked) ?? normalizeHost(asked));
	const rows = (asked ? [named || []].flat() : listed).map((host) => ({
		host,
		isPaused: paused.has(host),
		load: loads.get(host),
		failure: failures.get(host),
	}));
	const notes = [approximate.hosts, fleet && `the counts are those of ${hostname}, and a pause holds on every node`];
	return (
		<Card title="Hosts" note={notes.filter(Boolean).join('; ')}>
			<Form class="inline" onSubmit={(fields) => navigate('hosts', fields)}>
				<TextField label="Any host, listed or not" name="host" value={asked} example="shop.example" />
				<Button>Show</Button>
				{asked && (
					<a class="button" href={hrefOf('hosts')}>
						All hosts
					</a>
				)}
			</Form>
			<HostTable rows={rows} whenEmpty={asked ? `“${asked}” is not a host name.` : 'No page has come due yet.'} />
		</Card>
	);
}

function HostTable({ rows, whenEmpty }: { rows: HostRow[]; whenEmpty: string }): VNode {
	const { now, approximate } = useStatus();
	// A host that status leaves out has nothing due, unless the list was cut short.
	const unlisted = approximate.hosts ? UNKNOWN : '0';
	return (
		<div class="one-line">
			<Table
				rows={rows}
				keyOf={({ host }) => host}
				whenEmpty={whenEmpty}
				columns={[
					{ title: 'Host', kind: 'name', cell: ({ host }) => <a href={pagesHref(host)}>{host}</a> },
					{ title: 'State', kind: 'state', cell: (row) => <Badge {...labelOf(row, now)} /> },
					{ title: 'Due', kind: 'number', cell: ({ load }) => (load ? number(load.due) : unlisted) },
					{ title: 'Rendering', kind: 'number', cell: ({ load }) => (load ? describeLeases(load) : unlisted) },
					{ title: 'Failing', kind: 'number', cell: ({ failure }) => number(failure?.failing ?? 0) },
					{ title: 'Latest error', kind: 'text', cell: (row) => <LatestError {...row} /> },
					{ title: 'Actions', kind: 'actions', cell: (row) => <HostActions {...row} /> },
				]}
			/>
		</div>
	);
}

function LatestError({ host, failure }: HostRow): VNode | null {
	if (!failure?.lastError) return null;
	return (
		<a href={pagesHref(host, 'failing')} title={failure.lastError}>
			{failure.lastError}
		</a>
	);
}

function pagesHref(host: string, state?: string): string {
	return hrefOf('host', { host, state });
}

function HostActions({ host, isPaused }: HostRow): VNode {
	const verb = isPaused ? 'Resume' : 'Pause';
	return (
		<>
			<RetryButton host={host} />
			<ActionButton label={`${verb} ${host}`} action={() => (isPaused ? resume : pause)({ host }, host)}>
				{verb}
			</ActionButton>
		</>
	);
}

function describeLeases({ leased, concurrency }: HostLoad): string {
	return number(leased) + (concurrency ? ` of ${number(concurrency)}` : '');
}

function labelOf({ isPaused, load, failure }: HostRow, now: number): Label {
	const wait = load?.heldUntil ? duration(Math.max(0, load.heldUntil - now)) : undefined;
	if (isPaused) return { text: 'Paused', tone: 'warn' };
	if (load?.health === 'suspect') return { text: `Suspect: ${load.cause}`, tone: 'bad' };
	if (load?.health === 'down') return { text: wait ? `Down, next test in ${wait}` : 'Down', tone: 'bad' };
	if (wait) return { text: `Asked to wait ${wait}`, tone: 'warn' };
	if (load?.health === 'recovering') return { text: 'Recovering', tone: 'warn' };
	if (failure) return { text: 'Has failures', tone: 'warn' };
	const cause = load?.blockedBy?.cause;
	return cause === 'concurrency' || cause === 'rate'
		? { text: 'At its limit', tone: 'blue' }
		: { text: 'OK', tone: 'good' };
}
