import type { VNode } from 'preact';
import type { UncheckableReason } from '../../protocol/inputs.ts';
import type { Options } from '../../protocol/options.ts';
import { Card, TurnOn } from '../components/card.tsx';
import { Fact } from '../components/text.tsx';
import { count, number, percent } from '../format.ts';
import { UNCHECKABLE_CAUSES } from '../labels.ts';
import { useStatus } from '../queries.ts';

const PURPOSE =
	'A renderer first asks whether anything that a page is made from has changed, and skips the render if not.';

export function hasChecks({ maxRenderAge, rules }: Options): boolean {
	return maxRenderAge > 0 || rules.some((rule) => rule.maxRenderAge);
}

export function Checks(): VNode {
	return (
		<Card title="Checks" isHalf>
			{hasChecks(useStatus().options) ? (
				<Totals />
			) : (
				<TurnOn yaml="maxRenderAge: 7d">{PURPOSE} Each page is still rendered in full at the age that you give.</TurnOn>
			)}
		</Card>
	);
}

function Totals(): VNode {
	const { checks, pages } = useStatus();
	const share =
		checks.checked > 0 && `${percent(checks.rendersAvoided / checks.checked)} of ${count(checks.checked, 'check')}`;
	const uncheckable = Object.entries(pages?.uncheckable ?? {}).filter(([, total]) => total > 0);
	return (
		<>
			<dl class="figures">
				<Fact name="Renders avoided" detail={share}>
					{number(checks.rendersAvoided)}
				</Fact>
				<Fact name="Changes found" detail="since the node started">
					{number(checks.changed)}
				</Fact>
				<Fact name="Changes missed" detail={`in ${count(checks.verified, 'test render')}`}>
					{number(checks.failedVerifications)}
				</Fact>
			</dl>
			<p class="muted">
				{PURPOSE}
				{checks.savedByNoise + checks.savedByCanaries > 0 &&
					` Ignoring noise saved ${count(checks.savedByNoise, 'render')}, and canaries ${number(checks.savedByCanaries)}.`}
			</p>
			{uncheckable.length > 0 && (
				<ul aria-label="Pages that cannot be checked">
					{uncheckable.map(([reason, total]) => (
						<li key={reason}>
							Always rendered, {count(total, 'page')}: {UNCHECKABLE_CAUSES[reason as UncheckableReason]}
						</li>
					))}
				</ul>
			)}
		</>
	);
}
