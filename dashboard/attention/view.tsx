import type { VNode } from 'preact';
import type { Attention, Concern, ConcernKind } from '../../protocol/attention.ts';
import { get } from '../api.ts';
import { Card, Empty, Loaded } from '../components/card.tsx';
import { Rules } from '../components/rules.tsx';
import { Badge, Time, type Label } from '../components/text.tsx';
import { count } from '../format.ts';
import { PageLink } from '../page/link.tsx';
import { useScan, useStatus } from '../queries.ts';
import { hrefOf } from '../router.ts';

interface Kind extends Label {
	meaning: string;
	/** The list of pages that has all of this kind. */
	state?: string;
	/** What its `hits` count. */
	noun?: string;
}

const KINDS: Record<ConcernKind, Kind> = {
	failing: {
		text: 'Failing',
		tone: 'bad',
		state: 'failing',
		meaning: 'Crawlers get an earlier page, if there is one.',
	},
	suspect: {
		text: 'Suspect',
		tone: 'bad',
		state: 'suspect',
		meaning: 'Crawlers keep the earlier page for one cadence. Open a page to see both versions.',
	},
	partial: {
		text: 'Partial',
		tone: 'warn',
		state: 'partial',
		meaning: 'This request has long been failing, so the pages are stored without what it gave.',
	},
	warning: {
		text: 'Hurts with crawlers',
		tone: 'warn',
		meaning: 'That is how crawlers get these pages. Mend it on the site.',
	},
	uncheckable: { text: 'Cannot be checked', tone: 'blue', meaning: 'The pages are rendered in full each time.' },
	'soft-404': {
		text: 'Soft 404',
		tone: 'plain',
		noun: 'request',
		meaning:
			'The site shows its “not found” view for these, so crawlers get a 404. Mend the links to them, or add a page that is real to a sitemap.',
	},
	query: {
		text: 'Needless misses',
		tone: 'blue',
		noun: 'request',
		meaning: 'A rule would make them hits. It drops each parameter that it does not name, so add any that matter.',
	},
};

export function AttentionView(): VNode {
	const { pages } = useStatus();
	const query = useScan(['attention'], (signal) => get<Attention>('attention', {}, signal));
	const note = (
		<>
			by cause, the most hits first
			{pages && (
				<>
					; stored pages were counted <Time at={pages.countedAt} />
				</>
			)}
		</>
	);
	return (
		<Card title="What needs attention" note={note}>
			<Loaded query={query}>
				{({ concerns, isWhole }) => (
					<>
						{concerns.length === 0 && <Empty>No page needs attention.</Empty>}
						{concerns.map((concern) => (
							<Group key={`${concern.kind} ${concern.cause} ${concern.detail}`} {...concern} />
						))}
						{!isWhole && <p class="muted">There is more than fits here, so some causes or pages are left out.</p>}
					</>
				)}
			</Loaded>
		</Card>
	);
}

function Group({ kind, cause, detail, pages, hits, examples, rules }: Concern): VNode {
	const { meaning, state, noun = 'hit', ...label } = KINDS[kind];
	return (
		<article class="concern">
			<h3>
				<Badge {...label} /> {cause}
			</h3>
			<p class="muted">
				{detail} {meaning}
			</p>
			<Rules rules={rules} />
			<details>
				<summary>
					{count(pages, 'page')}, {count(hits, noun)}
				</summary>
				<ul class="links">
					{examples.map(({ url, deviceType, hits: own }) => (
						<li key={`${url}|${deviceType}`}>
							<PageLink url={url} deviceType={deviceType} /> <small>{count(own, noun)}</small>
						</li>
					))}
				</ul>
				{state && pages > examples.length && (
					<a class="button" href={hrefOf('pages', { state, sort: 'hits-desc' })}>
						All {state} pages
					</a>
				)}
			</details>
		</article>
	);
}
