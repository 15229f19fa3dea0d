import { InvalidArgumentError } from 'commander';
import { parseDuration } from '../../protocol/fields.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import type { RiskKind } from '../../protocol/risks.ts';
import type { Status } from '../../protocol/status.ts';
import { rounded, sayCount, sayDuration, sayNumber } from '../../protocol/words.ts';
import { wholeNumber } from '../arguments.ts';
import { freshnessLines, planFreshness } from '../plan/freshness.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';
import { printable } from '../print.ts';

interface PlanFlags extends RemoteFlags {
	drainIn: number;
	renderTime?: number;
	renderers?: number;
}

const MAX_RENDERERS = 1_000_000;
/** The summary of the capacity says these itself. */
const IN_SUMMARY: RiskKind[] = ['failing', 'falling-behind', 'disk-full', 'feed-down'];

export const command = remoteCommand('plan')
	.description('compare demand with throughput, and size the fleet')
	.option('--drain-in <duration>', 'how soon the backlog should be gone', positiveDuration, parseDuration('1h'))
	.option('--render-time <duration>', 'plan for this render time, not the measured one', positiveDuration)
	.option(
		'--renderers <count>',
		'with adaptive on: the freshness that this many renders at once would buy',
		wholeNumber(1, MAX_RENDERERS),
	)
	.action(plan);

function positiveDuration(text: string): number {
	const durationMs = parseDuration(text);
	if (durationMs > 0) return durationMs;
	throw new InvalidArgumentError('It must be a duration above 0, such as 800ms, 90s or 2h.');
}

async function plan(flags: PlanFlags): Promise<void> {
	const { capacity, approximate, checks, pages, adaptive, options, risks } =
		await connect(flags).call<Status>('status');
	const { demandPerSecond: demand, backlog, throughputPerSecond, windowMs, drainMs, slotsBusy } = capacity;
	const renderTimeMs = flags.renderTime ?? capacity.renderTimeMs;
	const slotMs = flags.renderTime ?? capacity.slotMsPerRender;
	const slotsFor = (extraPerMs: number): number | null =>
		demand === null || slotMs === null ? null : Math.ceil(rounded((demand / SECOND_MS + extraPerMs) * slotMs));
	const slotsNeeded = slotsFor(0);
	const slotsToDrain = slotsFor(backlog / flags.drainIn);
	const freshness = adaptive ? planFreshness(adaptive, flags.renderers, flags.renderTime) : null;
	if (flags.json) {
		const sizing = { renderTimeMs, slotsNeeded, drainInMs: flags.drainIn, slotsToDrain };
		const { uncheckable, uncheckedBy } = pages ?? {};
		return console.log(JSON.stringify({ ...capacity, ...sizing, checks, uncheckable, uncheckedBy, freshness, risks }));
	}

	const figure = (value: number | null): string => (value === null ? 'not known yet' : sayNumber(value));
	const noDrainTime = capacity.verdict === 'unknown' ? 'not known yet' : 'never, at this throughput';
	const lines = {
		Backlog: sayNumber(backlog) + (approximate.due ? ` (${approximate.due})` : ''),
		'Demand, a second': demand === null ? 'not counted yet' : `${figure(demand)} (${approximate.upcoming})`,
		'Throughput, a second': `${figure(throughputPerSecond)} (over the last ${sayDuration(windowMs)})`,
		'Render time, ms': renderTimeMs === null ? 'not measured yet; give --render-time' : figure(renderTimeMs),
		'Time to drain': drainMs === null ? noDrainTime : sayDuration(drainMs),
		'Slots busy now': figure(slotsBusy),
		'Slots to keep up': figure(slotsNeeded),
		[`Slots to drain in ${sayDuration(flags.drainIn)}`]: figure(slotsToDrain),
		...checkLines({ checks, pages }),
		...freshnessLines(freshness, Boolean(options.adaptive), flags.renderers),
	};
	const width = Math.max(...Object.keys(lines).map((label) => label.length));
	console.log(`${headline({ capacity, risks })}\n`);
	for (const [label, text] of Object.entries(lines)) console.log(`${label.padEnd(width)}  ${text}`);
}

/** With nothing due, even a node that has no renderer is keeping up. */
function headline({ capacity, risks }: Pick<Status, 'capacity' | 'risks'>): string {
	const critical = risks.filter(({ kind, severity }) => severity === 'critical' && !IN_SUMMARY.includes(kind));
	const isHollow = capacity.verdict === 'keeping-up' && critical.length > 0;
	return [...critical.map(({ summary }) => printable(summary)), ...(isHollow ? [] : [capacity.summary])].join('\n');
}

/** None while the node makes no checks. */
function checkLines({ checks, pages }: Pick<Status, 'checks' | 'pages'>): Record<string, string> {
	const reasons = Object.entries(pages?.uncheckable ?? {}).filter(([, count]) => count > 0);
	if (checks.checked + reasons.length + (pages?.checkable ?? 0) === 0) return {};
	const requests = (pages?.uncheckedBy ?? []).map(({ endpoint, reason, pages: count }, index) => [
		`  request ${index + 1}`,
		printable(`${sayCount(count, 'page')}, ${reason}: ${endpoint}`),
	]);
	return {
		Checks: `${sayNumber(checks.checked)}, of which ${sayNumber(checks.changed)} found a change`,
		'Renders avoided': sayNumber(checks.rendersAvoided),
		'  by noise': sayNumber(checks.savedByNoise),
		'  by canaries': sayNumber(checks.savedByCanaries),
		'Failed verifications': `${sayNumber(checks.failedVerifications)} of ${sayNumber(checks.verified)}`,
		'Pages not checked': reasons.map(([reason, count]) => `${sayNumber(count)} ${reason}`).join(', ') || 'none',
		...Object.fromEntries(requests),
	};
}
