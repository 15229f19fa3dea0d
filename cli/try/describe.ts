/** Trials as lines for a person. */
import type { Remedy, RequestAccount } from '../../protocol/account.ts';
import { UNCHECKABLE_BECAUSE } from '../../protocol/inputs.ts';
import { sayCount, sayNumber } from '../../protocol/words.ts';
import type { PageFacts } from './page-facts.ts';
import type { Trial } from './try-page.ts';

const FACTS = ['title', 'description', 'canonical', 'robots', 'words', 'links'] as const;
const COLUMN_WIDTH = 50;
const WHEN_TO_USE: Record<Remedy['field'], string> = {
	optional: 'If the page is whole without that request, say so in its rule:',
	reads: 'If that request only reads, as a search does, say so in its rule:',
	block: 'If the page does not need that request, block it in its rule:',
};

/** The short form leaves out the tables, and so keeps a sitemap's sample on one screen. */
export function describeTrial(trial: Trial, isInFull: boolean): string[] {
	const { url, deviceType, page, unrendered, requests, waits, errors, warnings, files } = trial;
	const details = [
		...(page ? ['', ...factLines(page, unrendered)] : []),
		...section(
			'Time went to:',
			waits.map((wait) => `${sayMs(wait.ms).padStart(9)}  ${wait.for}`),
		),
		...section('Requests:', requests.map(requestLine)),
		'',
	];
	const findings = [
		...adviceOf(trial),
		...errors.map((error) => `Error in the page: ${error}`),
		...warnings.map((warning) => `Warning: ${warning}`),
		...files.map((path) => `Wrote ${path}`),
	];
	const body = [headlineOf(trial), ...(isInFull ? details : []), ...findings];
	return [`${url} (${deviceType})`, ...body.map((line) => line && `  ${line}`), ''];
}

export function sumUp(trials: readonly Trial[]): string[] {
	const outcomes = [...new Set(trials.map(({ outcome }) => outcome))];
	const count = (isCounted: (trial: Trial) => unknown): number => trials.filter(isCounted).length;
	const counts = outcomes.map((outcome) => `${count((trial) => trial.outcome === outcome)} ${outcome}`);
	const [checkable, warned] = [count((trial) => trial.checkable), count(({ warnings }) => warnings.length)];
	return [
		`${sayCount(trials.length, 'page')}: ${counts.join(', ')}. Checkable: ${checkable}. With warnings: ${warned}.`,
	];
}

function headlineOf({ outcome, statusCode, reason, redirectedTo, durationMs, page }: Trial): string {
	const time = `in ${sayMs(durationMs)}`;
	if (outcome === 'failed') return `Failed ${time}: ${reason}`;
	if (outcome === 'redirected') return `Redirected to ${redirectedTo}, with status ${statusCode}, ${time}.`;
	if (outcome === 'non-indexable') return `Not indexable (${reason}), with status ${statusCode}, ${time}.`;
	return `Rendered with status ${statusCode}, ${time}${page ? `: ${sayCount(page.words, 'word')}` : ''}.`;
}

function adviceOf({ checkable, uncheckable, atFault, remedy, rule }: Trial): string[] {
	if (checkable)
		return ['It can be checked, so it is rendered again only when something that it is made from changes.'];
	const which = atFault ? `: ${atFault}` : '.';
	const cause = uncheckable ? [`It cannot be checked, because ${UNCHECKABLE_BECAUSE[uncheckable]}${which}`] : [];
	return remedy ? [...cause, WHEN_TO_USE[remedy.field], `  - ${rule}`] : cause;
}

function factLines(page: PageFacts, unrendered: PageFacts | null): string[] {
	const cell = (value: string | number | null | undefined): string => {
		const text = typeof value === 'number' ? sayNumber(value) : (value ?? 'none').replace(/\s+/g, ' ');
		return text.length > COLUMN_WIDTH ? `${text.slice(0, COLUMN_WIDTH - 1)}…` : text;
	};
	const rows = FACTS.map((name) => [name, cell(page[name]), unrendered ? cell(unrendered[name]) : 'unknown']);
	const table = [['', 'A crawler gets', 'Without rendering'], ...rows];
	const width = Math.max(...table.map(([, ours]) => ours.length));
	return table.map(([name, ours, theirs]) => `${name.padEnd(13)}${ours.padEnd(width + 2)}${theirs}`);
}

function requestLine({ part, statusCode, error, durationMs, method, url, operation }: RequestAccount): string {
	const time = durationMs === undefined ? 'no end' : sayMs(durationMs);
	const line = `${part.padEnd(9)}${String(statusCode ?? '').padEnd(3)}${time.padStart(10)}  ${method} ${url}${operation ? `#${operation}` : ''}`;
	return error ? `${line} ${error}` : line;
}

function section(title: string, lines: readonly string[]): string[] {
	return lines.length === 0 ? [] : ['', title, ...lines.map((line) => `  ${line}`)];
}

function sayMs(ms: number): string {
	return `${sayNumber(ms)} ms`;
}
