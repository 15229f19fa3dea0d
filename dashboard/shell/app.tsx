import type { FunctionComponent, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Status } from '../../protocol/status.ts';
import { AddView } from '../add/view.tsx';
import { AttentionView } from '../attention/view.tsx';
import { Empty } from '../components/card.tsx';
import { Tabs } from '../components/controls.tsx';
import { CrawlersView } from '../crawlers/view.tsx';
import { FreshnessView } from '../freshness/view.tsx';
import { HostPagesView } from '../hosts/pages.tsx';
import { HostsView } from '../hosts/view.tsx';
import { InvalidateView } from '../invalidate/view.tsx';
import { OverviewView } from '../overview/view.tsx';
import { PageView } from '../page/view.tsx';
import { PagesView } from '../pages/view.tsx';
import { StatusContext, useLive } from '../queries.ts';
import { hrefOf, useRoute, type View, type ViewProps } from '../router.ts';
import { useConnectionProblem } from './connection.ts';
import { Header } from './header.tsx';
import { usePlace } from './place.ts';

/** A view with a `parent` has no tab of its own. */
const VIEWS = new Map<string, { title: string; Content: FunctionComponent<ViewProps>; parent?: View }>([
	['overview', { title: 'Overview', Content: OverviewView }],
	['attention', { title: 'Attention', Content: AttentionView }],
	['pages', { title: 'Pages', Content: PagesView }],
	['page', { title: 'Page', Content: PageView, parent: 'pages' }],
	['hosts', { title: 'Hosts', Content: HostsView }],
	['host', { title: 'Pages of a host', Content: HostPagesView, parent: 'hosts' }],
	['crawlers', { title: 'Crawlers', Content: CrawlersView }],
	['freshness', { title: 'Freshness', Content: FreshnessView }],
	['add', { title: 'Add pages', Content: AddView }],
	['invalidate', { title: 'Invalidate', Content: InvalidateView }],
]);
const NO_VIEW = { title: 'Not found', Content: () => <Empty>There is no such view.</Empty>, parent: undefined };

export function App(): VNode {
	const { view, params, hash } = useRoute();
	const { title, Content, parent } = VIEWS.get(view) ?? NO_VIEW;
	const query = useLive<Status>('status');
	const problem = useConnectionProblem(query);
	const status = query.data;
	useEffect(() => {
		document.title = `${title} · Render queue`;
	}, [title]);
	usePlace(`${view} ${params.url}`, hash);

	const tabs = [...VIEWS]
		.filter(([, entry]) => !entry.parent)
		.map(([name, entry]) => ({ text: entry.title, href: hrefOf(name as View), isCurrent: name === (parent ?? view) }));
	return (
		<StatusContext.Provider value={status}>
			<p class="connection" role="alert" hidden={!problem}>
				{problem}
			</p>
			<Header status={status} />
			<Tabs label="Views" tabs={tabs} />
			<main class={problem && 'stale'} aria-busy={!status && !problem}>
				{status?.optionsProblem && (
					<p class="card problem">The last edit of the options is not in force: {status.optionsProblem}</p>
				)}
				{status ? <Content params={params} /> : <Empty>{problem ? 'No figures yet.' : 'Loading…'}</Empty>}
			</main>
		</StatusContext.Provider>
	);
}
