import type { VNode } from 'preact';
import { Card, Empty, TurnOn } from '../components/card.tsx';
import { Fact, Time } from '../components/text.tsx';
import { bytes, number } from '../format.ts';
import { useStatus } from '../queries.ts';
import { hrefOf } from '../router.ts';
import { Adaptive } from './adaptive.tsx';
import { Checks } from './checks.tsx';

export function FreshnessView(): VNode {
	return (
		<>
			<Adaptive />
			<Checks />
			<SuspectPages />
			<Storage />
		</>
	);
}

function SuspectPages(): VNode {
	const { options, pages } = useStatus();
	const purpose =
		'A render that has lost its title or most of its text is held back, and crawlers keep the earlier page.';
	return (
		<Card title="Suspect pages" isHalf>
			{options.guardPages ? (
				<>
					<dl class="figures">
						<Fact name="Held back" href={hrefOf('pages', { state: 'suspect' })} detail={<CountedAt />}>
							{number(pages?.suspect ?? null)}
						</Fact>
					</dl>
					<p class="muted">
						{purpose} It is accepted if it is still so one cadence later, or if you invalidate the page and purge it.
					</p>
				</>
			) : (
				<TurnOn yaml="guardPages: true">{purpose}</TurnOn>
			)}
		</Card>
	);
}

function Storage(): VNode {
	const { pages } = useStatus();
	return (
		<Card title="Stored pages" note={<CountedAt />} isHalf>
			{pages ? (
				<dl class="figures">
					<Fact name="Disk" detail={pages.stored > 0 && `${bytes(pages.bytes / pages.stored)} a page`}>
						{bytes(pages.bytes)}
					</Fact>
					<Fact name="Pages">{number(pages.stored)}</Fact>
					<Fact name="Not scheduled" detail={pages.orphaned > 0 && <code>render-sweep drop-orphans</code>}>
						{number(pages.orphaned)}
					</Fact>
				</dl>
			) : (
				<Empty>Counting the stored pages…</Empty>
			)}
		</Card>
	);
}

function CountedAt(): VNode | null {
	const { pages } = useStatus();
	return (
		pages && (
			<>
				counted <Time at={pages.countedAt} />
			</>
		)
	);
}
