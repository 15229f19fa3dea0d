import type { VNode } from 'preact';
import type { InvalidationList, InvalidationProgress, Remaining } from '../../protocol/invalidation.ts';
import { get } from '../api.ts';
import { Card, Loaded } from '../components/card.tsx';
import { Table } from '../components/table.tsx';
import { Badge, Time } from '../components/text.tsx';
import { count, number } from '../format.ts';
import { PageLink } from '../page/link.tsx';
import { useLive, useScan } from '../queries.ts';
import { hrefOf } from '../router.ts';

const SHOWN_INVALIDATIONS = 20;

/** Only one is followed to its last render, because that takes counting its pages. */
export function RecentInvalidations({ watchedId }: { watchedId: string | undefined }): VNode {
	const query = useLive<InvalidationList>('invalidations');
	const watched = query.data?.invalidations.find(({ id }) => id === watchedId);
	return (
		<>
			{watched && <Progress key={watched.id} {...watched} />}
			<Card title="Recent invalidations" note="open one to see its progress">
				<Loaded query={query}>
					{({ invalidations }) => (
						<Table
							rows={invalidations.slice(0, SHOWN_INVALIDATIONS)}
							keyOf={({ id }) => id}
							whenEmpty="Nothing has been invalidated lately."
							columns={[
								{
									title: 'Pattern',
									kind: 'name',
									cell: ({ id, match }) => <a href={hrefOf('invalidate', { id })}>{match}</a>,
								},
								{ title: 'Old pages', kind: 'state', cell: ({ purge }) => <OldPages purge={purge} /> },
								{
									title: 'Queued',
									kind: 'number',
									cell: ({ queued, isApplied }) => number(queued) + (isApplied ? '' : ' so far'),
								},
								{ title: 'When', kind: 'number', cell: ({ at }) => <Time at={at} /> },
							]}
						/>
					)}
				</Loaded>
			</Card>
		</>
	);
}

function OldPages({ purge }: { purge: boolean }): VNode {
	return purge ? <Badge text="Purged" tone="warn" /> : <Badge text="Served meanwhile" tone="plain" />;
}

function Progress({ id, match, isApplied }: InvalidationProgress): VNode {
	const query = useScan(['remaining', id, isApplied], (signal) => get<Remaining>('remaining', { id }, signal));
	return (
		<Card title="Progress" note={match}>
			<Loaded query={query} whileLoading="Counting…">
				{(remaining) => <Tally {...remaining} match={match} isApplied={isApplied && !query.isPlaceholderData} />}
			</Loaded>
		</Card>
	);
}

function Tally(tally: Remaining & Pick<InvalidationProgress, 'match' | 'isApplied'>): VNode {
	const { done, waiting, failing, excluded, examples, match, isApplied } = tally;
	const total = done + waiting + failing + excluded;
	const linkTo = (state: string, pages: number): VNode => (
		<a href={hrefOf('pages', { search: match, state })}>{count(pages, 'page')}</a>
	);
	return (
		<>
			<progress aria-label="Pages dealt with" max={total} value={isApplied ? total - waiting : undefined} />
			{waiting === 0 && isApplied ? (
				<p>
					Done: {count(done, 'page')} of {number(total)} rendered again.
				</p>
			) : (
				<p>
					{linkTo('invalidated', waiting)} of {number(total)} still to be rendered again.
				</p>
			)}
			{failing > 0 && <p>Left because their renders fail: {linkTo('failing', failing)}.</p>}
			{excluded > 0 && <p>Left because a rule excludes them: {linkTo('excluded', excluded)}.</p>}
			<ul class="links">
				{examples.map(({ url, deviceType }) => (
					<li key={`${url}|${deviceType}`}>
						<PageLink url={url} deviceType={deviceType} />
					</li>
				))}
			</ul>
		</>
	);
}
