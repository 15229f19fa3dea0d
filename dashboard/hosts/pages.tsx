/** The pages of one host. No one pattern matches just those, so each scheme and kind of port that has pages gets a tab. */
import { useQuery } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import { Loaded } from '../components/card.tsx';
import { Tabs } from '../components/controls.tsx';
import { readPages } from '../pages/list.ts';
import { PagesView } from '../pages/view.tsx';
import { hrefOf, type ViewProps } from '../router.ts';

export function HostPagesView({ params: { host = '', ...params } }: ViewProps): VNode {
	const patterns = ['/', ':'].flatMap((next) => [`https://${host}${next}*`, `http://${host}${next}*`]);
	const query = useQuery({
		queryKey: ['origins', host, params.state],
		async queryFn({ signal }) {
			const lists = await Promise.all(patterns.map((match) => readPages({ match, state: params.state }, 1, signal)));
			return patterns.filter((_, index) => lists[index].pages.length > 0);
		},
	});
	return (
		<Loaded query={query}>
			{(found) => {
				const search = params.search ?? found[0] ?? patterns[0];
				const tabs = found.map((text) => ({
					text,
					href: hrefOf('host', { host, state: params.state, search: text }),
					isCurrent: text === search,
				}));
				return (
					<>
						{tabs.length > 1 && <Tabs label="Origins" tabs={tabs} />}
						<PagesView params={{ ...params, search }} />
					</>
				);
			}}
		</Loaded>
	);
}
