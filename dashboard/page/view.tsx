import { Fragment, type VNode } from 'preact';
import { SUSPECT_ERROR_PREFIX } from '../../protocol/checks.ts';
import type { Explanation } from '../../protocol/explain.ts';
import type { CrawlerOutlook, LastResult, PageReport } from '../../protocol/page-report.ts';
import type { PageRequest } from '../../protocol/page-request.ts';
import { WARNING_WORDS } from '../../protocol/page-warnings.ts';
import { OUTCOMES } from '../../protocol/page-words.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { Card, Loaded } from '../components/card.tsx';
import { Tabs } from '../components/controls.tsx';
import { Badge, Time, type Tone } from '../components/text.tsx';
import { list } from '../format.ts';
import { FLAG_LABELS, STATE_LABELS } from '../labels.ts';
import { useLive, useStatus } from '../queries.ts';
import { hrefOf, type ViewProps } from '../router.ts';
import { Account } from './account.tsx';
import { AddButton, CadenceButton, CheckNowButton, RemoveButton, RenderNowButton } from './actions.tsx';
import { PageFacts } from './facts.tsx';
import { Inputs } from './inputs.tsx';
import { pageHref, unmask } from './link.tsx';
import { Versions } from './stored-page.tsx';

const ANSWER_TONES: Record<CrawlerOutlook['answer'], Tone> = {
	hit: 'good',
	stale: 'warn',
	miss: 'warn',
	nothing: 'plain',
};

export function PageView({ params: { url = '', deviceType, show } }: ViewProps): VNode {
	const query = useLive<PageReport>('page_report', { url: unmask(url), deviceType });
	const report = query.data;
	// The node finds a page from any spelling, but changes it only under its own.
	const page = report ? { url: report.url, deviceType: report.deviceType } : { url, deviceType };
	return (
		<Fragment key={`${url}|${deviceType}`}>
			<Card title={maskPasswords(page.url)}>
				<Devices page={page} />
				<Loaded query={query}>{(answer) => <Summary page={page} report={answer} />}</Loaded>
			</Card>
			{report?.explanation?.account && <Account {...report.explanation.account} />}
			{report && <Versions {...report} page={page} showsSource={show === 'source'} />}
			{report && <Inputs {...report} />}
		</Fragment>
	);
}

function Devices({ page }: { page: PageRequest }): VNode | null {
	const { deviceTypes } = useStatus().options;
	const devices = [...new Set([...deviceTypes, page.deviceType ?? deviceTypes[0]])];
	const tabs = devices.map((deviceType) => ({
		text: deviceType,
		href: pageHref({ ...page, deviceType }),
		isCurrent: deviceType === page.deviceType,
	}));
	return tabs.length > 1 ? <Tabs label="Devices" tabs={tabs} /> : null;
}

function Summary({ page, report }: { page: PageRequest; report: PageReport }): VNode {
	const { crawlers, explanation, refused, excludedBy } = report;
	const { partial = [], warnings = [] } = (report.stored?.isInForce && explanation) || {};
	const canCheck = explanation?.checks && explanation.failingSince === null && report.inputs.length > 0;
	return (
		<>
			<p class={`report outlook ${crawlers.verdictStatus ? 'blue' : ANSWER_TONES[crawlers.answer]}`}>
				<strong>{crawlers.summary}</strong>
				{refused && <span>A later render was refused: {refused.error?.replace(SUSPECT_ERROR_PREFIX, '')}</span>}
				{partial.length > 0 && <span>It is partial: it lacks what {list(partial)} gave.</span>}
				{warnings.map((warning) => (
					<span key={warning}>{WARNING_WORDS[warning]}</span>
				))}
			</p>
			{explanation ? <Scheduled explanation={explanation} /> : <Unscheduled {...report} />}
			<div class="buttons">
				{excludedBy === null && canCheck && <CheckNowButton page={page} />}
				{excludedBy === null && <RenderNowButton page={page} />}
				{excludedBy === null && !explanation && <AddButton page={page} />}
				{explanation && <CadenceButton page={page} hasOwn={explanation.intervalSource === 'row'} />}
				{explanation && <RemoveButton page={page} />}
				{!explanation && (
					<a class="button" href={hrefOf('pages', { search: maskPasswords(page.url) })}>
						Pages that start like this
					</a>
				)}
			</div>
		</>
	);
}

function Scheduled({ explanation }: { explanation: Explanation }): VNode {
	const { state, reason, failingSince, isDiscovered, intervalReason, checks } = explanation;
	const isAdapted = explanation.interval !== explanation.configuredInterval;
	const isFailing = failingSince !== null && state !== 'excluded';
	return (
		<>
			<p class="reason">
				<Badge {...STATE_LABELS[state]} /> {isFailing && <Badge {...FLAG_LABELS.failing} />}{' '}
				{isDiscovered && <Badge {...FLAG_LABELS.discovered} />} {reason}
			</p>
			<PageFacts {...explanation} />
			{isAdapted && <p class="muted">{intervalReason}</p>}
			{checks && <p class="muted">{checks.reason}</p>}
		</>
	);
}

function Unscheduled({ excludedBy, hint, lastResult, stored }: PageReport): VNode {
	if (excludedBy !== null) {
		return (
			<p class="reason">
				<Badge {...STATE_LABELS.excluded} /> The rule <code>{excludedBy}</code> excludes it, so it is neither rendered
				nor served.
			</p>
		);
	}
	const result = lastResult ?? (stored && { at: stored.renderedAt, outcome: 'rendered' });
	return (
		<p class="reason">
			<Badge text="Not scheduled" tone="plain" /> No sitemap or list has it{hint ? `; ${hint}` : '.'}{' '}
			{result && <OneResult {...result} />}
		</p>
	);
}

function OneResult({ at, outcome, statusCode, redirectedTo, error }: LastResult): VNode {
	const details = [statusCode && `HTTP ${statusCode}`, redirectedTo && `to ${redirectedTo}`, error].filter(Boolean);
	return (
		<>
			Its last result, <Time at={at} />: <strong>{[OUTCOMES[outcome], ...details].join(', ')}</strong>.
		</>
	);
}
