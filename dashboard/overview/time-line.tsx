/** Accidents and deploys: as a list, and as marks for the charts. */
import type { VNode } from 'preact';
import type { TimedAccident } from '../../protocol/accidents.ts';
import type { Deploy, DeployedKind } from '../../protocol/deploys.ts';
import { Card, Empty } from '../components/card.tsx';
import type { Mark } from '../components/plot.ts';
import { Badge, Time } from '../components/text.tsx';
import { count, duration, number } from '../format.ts';
import { PageLink } from '../page/link.tsx';
import { useLive, useStatus } from '../queries.ts';
import { AcceptButton } from './accept.tsx';

interface Event extends Mark {
	key: string;
	content: VNode;
}

const MAX_LISTED = 20;
const ENDS = {
	recovered: 'The site recovered',
	accepted: 'It was accepted',
	lapsed: 'Nobody mended or accepted it, so it took effect',
};

const KIND_STATES: Record<DeployedKind['state'], string> = {
	changed: 'changed, so all are rendered',
	testing: 'are being tested by their canaries',
	untested: 'are too few to test, so all are rendered',
	same: 'came out the same',
};

/** The latest first. */
export function useEvents(): Event[] {
	const accidents = useLive<{ accidents: TimedAccident[] }>('accidents').data?.accidents ?? [];
	const events = accidents.map((accident): Event => ({
		key: `${accident.since} ${accident.host} ${accident.cause}`,
		at: accident.since,
		label: 'Accident',
		color: accident.end ? 'warn' : 'bad',
		content: <AccidentText {...accident} />,
	}));
	for (const deploy of useStatus().deploys) {
		const { seenAt, host } = deploy;
		events.push({
			key: `${seenAt} ${host}`,
			at: seenAt,
			label: 'Deploy',
			color: 'blue',
			content: <DeployText {...deploy} />,
		});
	}
	return events.toSorted((one, other) => other.at - one.at);
}

export function TimeLine({ events }: { events: Event[] }): VNode {
	const listed = events.filter(({ color }, index) => index < MAX_LISTED || color === 'bad');
	return (
		<Card title="Time line" note="accidents and deploys of the last 30 days">
			{listed.length === 0 && <Empty>There has been none.</Empty>}
			<ol class="events">
				{listed.map(({ key, at, label, color, content }) => (
					<li key={key}>
						<span>
							<Badge text={label} tone={color} /> <Time at={at} />
						</span>
						{content}
					</li>
				))}
			</ol>
		</Card>
	);
}

function AccidentText({ host, cause, since, end }: TimedAccident): VNode {
	return (
		<>
			<p>
				Most pages of <strong>{host}</strong> {end ? 'gave' : 'give'} {cause}.{' '}
				{end ? `${ENDS[end.how]} after ${duration(end.at - since)}.` : 'Crawlers keep getting the good pages.'}
			</p>
			{!end && <AcceptButton host={host} />}
		</>
	);
}

function DeployText({ host, rendersSaved, kinds }: Deploy): VNode {
	const changed = kinds.filter(({ state }) => state === 'changed').length;
	return (
		<details>
			<summary>
				New code on <strong>{host}</strong>: {number(changed)} of {count(kinds.length, 'kind')} of page changed, and
				canaries saved {count(rendersSaved, 'render')}.
			</summary>
			<ul class="links">
				{kinds.map((kind, index) => (
					<li key={index}>
						Pages like <PageLink url={kind.example} deviceType={kind.deviceType} /> {KIND_STATES[kind.state]}
						{kind.rendersSaved > 0 && `, which saved ${count(kind.rendersSaved, 'render')}`}.
					</li>
				))}
			</ul>
		</details>
	);
}
