/** What an operator reads first. It is green only while no node has a risk to crawlers. */
import type { VNode } from 'preact';
import type { ClusterRisks, Risk } from '../../protocol/risks.ts';
import type { Status } from '../../protocol/status.ts';
import type { Label } from '../components/text.tsx';
import { count, list } from '../format.ts';
import { useFailingHosts } from '../hosts/failing.ts';
import { RetryButton } from '../hosts/retry.tsx';
import { useLive, useStatus } from '../queries.ts';
import { hrefOf } from '../router.ts';
import { AcceptButton } from './accept.tsx';

type ListedRisk = Risk & { nodes?: string[] };

export function Headline(): VNode {
	const status = useStatus();
	return status.fleet ? <OfCluster /> : <Summary risks={status.risks} />;
}

/** This node's own risks are shown at once, since a peer may be slow to answer. */
function OfCluster(): VNode {
	const { risks, hostname } = useStatus();
	const { data, error } = useLive<ClusterRisks>('risks');
	const ofPeers = (data?.risks ?? []).filter(({ nodes }) => !nodes.includes(hostname));
	const nodesWith = ({ summary }: Risk): string[] =>
		data?.risks.find((one) => one.summary === summary)?.nodes ?? [hostname];
	const all = [...risks.map((risk) => ({ ...risk, nodes: nodesWith(risk) })), ...ofPeers];
	return <Summary risks={all} isPartial={!data || error !== null} />;
}

function Summary({ risks, isPartial }: { risks: ListedRisk[]; isPartial?: boolean }): VNode {
	const status = useStatus();
	if (risks.length === 0) {
		const { text, tone } = isPartial ? { text: 'Asking the other nodes…', tone: 'plain' } : calmOf(status);
		return (
			<section class={`card headline ${tone}`} aria-label="Summary">
				<div class="risk">
					<h2>{text}</h2>
					{status.failing > 0 && <FailingButtons />}
					<AddLink />
				</div>
			</section>
		);
	}
	const tone = risks.some(({ severity }) => severity === 'critical') ? 'bad' : 'warn';
	return (
		<section class={`card headline ${tone}`} aria-label="Summary">
			{risks.map((risk) => (
				<RiskLine key={`${risk.kind} ${risk.nodes?.[0]}`} {...risk} />
			))}
			<AddLink />
		</section>
	);
}

function calmOf({ capacity: { verdict, summary, backlog }, upcoming }: Status): Label {
	if (upcoming?.rows === 0 && backlog === 0) return { text: 'Nothing is scheduled yet.', tone: 'plain' };
	return { text: summary, tone: verdict === 'keeping-up' ? 'good' : verdict === 'unknown' ? 'plain' : 'warn' };
}

function RiskLine({ kind, summary, advice, nodes }: ListedRisk): VNode {
	const { accidents, hostname } = useStatus();
	const isOwn = nodes?.includes(hostname) ?? true;
	return (
		<div class="risk">
			<div>
				<h2>
					{summary} {nodes && kind !== 'accident' && <small>on {list(nodes)}</small>}
				</h2>
				{kind === 'failing' && isOwn && <WhereFailing />}
				<p>{advice}</p>
			</div>
			{kind === 'failing' && isOwn && <FailingButtons />}
			{kind === 'accident' && accidents.length > 0 && <AcceptButton host={accidents[0].host} />}
			{(kind === 'origin-down' || kind === 'host-held') && (
				<a class="button" href={hrefOf('hosts')}>
					See hosts
				</a>
			)}
		</div>
	);
}

function WhereFailing(): VNode | null {
	const { hosts, isWhole } = useFailingHosts();
	if (hosts.length === 0) return null;
	const names = list(hosts.map(({ host }) => host));
	const latest = hosts.reduce((one, other) => (other.lastFailedAt > one.lastFailedAt ? other : one));
	return (
		<p>
			They are on {isWhole ? '' : 'at least '}
			{hosts.length === 1 ? names : `${count(hosts.length, 'host')} (${names})`}.
			{latest.lastError && ` The latest error, on ${latest.host}: ${latest.lastError}`}
		</p>
	);
}

function FailingButtons(): VNode {
	return (
		<div class="buttons">
			<a class="button" href={hrefOf('pages', { state: 'failing' })}>
				See failing pages
			</a>
			<a class="button" href={hrefOf('attention')}>
				See why
			</a>
			<RetryButton />
		</div>
	);
}

function AddLink(): VNode | null {
	return useStatus().upcoming?.rows === 0 ? (
		<a class="button primary" href={hrefOf('add')}>
			Add a sitemap or pages
		</a>
	) : null;
}
