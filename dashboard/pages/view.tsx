import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PageFlag, PageState } from '../../protocol/page-list.ts';
import { urlOf, type Query } from '../api.ts';
import { Card, Loaded } from '../components/card.tsx';
import { Button, Form, Select, TextField } from '../components/controls.tsx';
import { useHold } from '../components/hold.ts';
import { Pager } from '../components/pager.tsx';
import { count } from '../format.ts';
import { FLAG_LABELS, optionsOf, STATE_LABELS, STATE_MEANINGS } from '../labels.ts';
import { pageHref } from '../page/link.tsx';
import { hrefOf, navigate, type ViewProps } from '../router.ts';
import { useCount } from './count.ts';
import { patternOf, typedHostOf, usePageList } from './list.ts';
import { PageTable } from './table.tsx';

const PAGE_SIZE = 50;
/** Browsing must stay cheap for the node, so a longer count has to be asked for. */
const UNASKED_COUNT_STEPS = 6;

const STATES = optionsOf('Any', { ...FLAG_LABELS, ...STATE_LABELS });
const SORTS = {
	'': 'URL',
	'nextRenderTime-asc': 'Due soonest',
	'renderedAt-desc': 'Answered last',
	'renderedAt-asc': 'Answered longest ago',
	'hits-desc': 'Most hits',
	'hits-asc': 'Fewest hits',
	'interval-asc': 'Shortest cadence',
	'interval-desc': 'Longest cadence',
};

export function PagesView({ params }: ViewProps): VNode {
	const { search = '', state, sort: sorting = '' } = params;
	const filter = { match: patternOf(search), state };
	const actions = (
		<>
			<a class="button" href={urlOf('pages', { ...filter, format: 'spreadsheet' })} download="pages.csv">
				Download CSV
			</a>
			{search && !state && (
				<a class="button" href={hrefOf('invalidate', filter)}>
					Invalidate these…
				</a>
			)}
		</>
	);
	return (
		<Card title="Pages" note={<PageCount key={JSON.stringify(filter)} filter={filter} />} actions={actions}>
			<Form class="inline" onSubmit={(fields) => navigate('pages', fields)}>
				<TextField label="URL or pattern" name="search" value={search} example="/products/*" />
				<Button kind="primary">Search</Button>
				<Select label="State" name="state" value={state} options={STATES} />
				<Select label="Sort by" name="sort" value={sorting} options={SORTS} />
			</Form>
			<p class="muted">
				{search && (
					<>
						URLs that match <code>{filter.match}</code>, where <code>*</code> is any text.{' '}
					</>
				)}
				{STATE_MEANINGS[state as PageState | PageFlag]}
			</p>
			<Listed key={JSON.stringify([filter, sorting])} filter={filter} params={params} />
		</Card>
	);
}

function Listed({ filter, params }: ViewProps & { filter: Query }): VNode {
	const { search = '', after } = params;
	const [sort, order] = (params.sort ?? '').split('-');
	const { isHeld, handlers } = useHold();
	const list = usePageList({ ...filter, sort, order, after }, PAGE_SIZE, isHeld);
	const isUrl = typedHostOf(search) !== undefined && !search.includes('*');
	const noMatch = <>No page matches. {isUrl && <a href={pageHref({ url: search })}>Look up this very URL</a>}</>;
	return (
		<Loaded query={list} whileLoading={sort ? 'Sorting… On a large site, a search makes this quicker.' : 'Searching…'}>
			{({ pages, next }) => (
				<>
					<div {...handlers} aria-busy={list.isPlaceholderData}>
						<PageTable pages={pages} whenEmpty={after ? 'There are no more pages.' : noMatch} />
					</div>
					<Pager view="pages" params={params} next={next} />
				</>
			)}
		</Loaded>
	);
}

function PageCount({ filter }: { filter: Query }): VNode | null {
	const [maxSteps, setMaxSteps] = useState(UNASKED_COUNT_STEPS);
	const { total, isWhole, isCounting, error } = useCount(filter, maxSteps);
	if (error) return null;
	if (isWhole) return <>{count(total, 'page')}</>;
	if (isCounting) return <>counting… {total > 0 && count(total, 'page')}</>;
	return (
		<>
			{total > 0 && `at least ${count(total, 'page')}`} <Button onPress={() => setMaxSteps(Infinity)}>Count all</Button>
		</>
	);
}
