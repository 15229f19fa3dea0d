import type { ComponentChildren, VNode } from 'preact';
import type { ListedPage } from '../../protocol/page-list.ts';
import { OUTCOMES } from '../../protocol/page-words.ts';
import { Table } from '../components/table.tsx';
import { Badge, Time } from '../components/text.tsx';
import { duration, number } from '../format.ts';
import { FLAG_LABELS, STATE_LABELS } from '../labels.ts';
import { PageLink } from '../page/link.tsx';
import { useStatus } from '../queries.ts';

const VERDICTS: ReadonlySet<string | null> = new Set(['redirected', 'moved', 'non-indexable']);

export function PageTable({ pages, whenEmpty }: { pages: ListedPage[]; whenEmpty: ComponentChildren }): VNode {
	return (
		<Table
			rows={pages}
			keyOf={({ cacheKey }) => cacheKey}
			whenEmpty={whenEmpty}
			columns={[
				{ title: 'Page', kind: 'name', cell: (page) => <Name {...page} /> },
				{ title: 'State', kind: 'state', cell: (page) => <Badges {...page} /> },
				{ title: 'Last answer', kind: 'number', cell: ({ renderedAt }) => <Time at={renderedAt} whenNone="never" /> },
				{ title: 'Due', kind: 'number', cell: ({ nextRenderTime }) => <DueTime at={nextRenderTime} /> },
				{ title: 'Cadence', kind: 'number', cell: ({ interval }) => duration(interval) },
				{ title: 'Hits', kind: 'number', cell: ({ hits }) => number(hits) },
			]}
		/>
	);
}

function Name({ url, deviceType, flags, lastError }: ListedPage): VNode {
	const { deviceTypes } = useStatus().options;
	return (
		<>
			<PageLink url={url} deviceType={deviceType} />
			{deviceTypes.some((other) => other !== deviceType) && <small> {deviceType}</small>}
			{flags.includes('failing') && <small class="error">{lastError}</small>}
		</>
	);
}

function Badges({ state, flags, lastOutcome }: ListedPage): VNode {
	// The next column says "never" already, and an invalidated page is always stale too.
	const shown = flags.filter(
		(flag) => flag !== 'never-rendered' && (flag !== 'stale' || !flags.includes('invalidated')),
	);
	return (
		<span class="badges">
			<Badge {...STATE_LABELS[state]} />
			{VERDICTS.has(lastOutcome) && <Badge text={OUTCOMES[lastOutcome!]} tone="warn" />}
			{shown.map((flag) => (
				<Badge key={flag} {...FLAG_LABELS[flag]} />
			))}
		</span>
	);
}

/** A time before 1973 is how a caller says "ahead of the others". */
export function DueTime({ at }: { at: number | null }): VNode {
	return at !== null && at < 1e11 ? <>at once</> : <Time at={at} />;
}
