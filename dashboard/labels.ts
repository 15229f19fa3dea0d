/** The API's states and causes, in the words of someone who has not read how the scheduler works. */
import type { NodeState } from '../protocol/cluster.ts';
import type { Crawler } from '../protocol/crawlers.ts';
import type { UncheckableReason } from '../protocol/inputs.ts';
import type { PageFlag, PageState } from '../protocol/page-list.ts';
import { STATE_NAMES } from '../protocol/page-words.ts';
import type { ServingResult } from '../protocol/serving.ts';
import type { Label, Tone } from './components/text.tsx';

export const QUEUE_LABELS: Record<string, Label> = {
	queued: { text: 'Pages due', tone: 'blue' },
	empty: { text: 'Nothing due', tone: 'plain' },
	retrying: { text: 'Waiting to retry', tone: 'warn' },
	paused: { text: 'Paused', tone: 'warn' },
	unready: { text: 'Starting', tone: 'plain' },
};

export const NODE_LABELS: Record<NodeState | 'silent', Label> = {
	joining: { text: 'Joining', tone: 'blue' },
	live: { text: 'Live', tone: 'good' },
	draining: { text: 'Handing over', tone: 'warn' },
	drained: { text: 'Ready to stop', tone: 'plain' },
	silent: { text: 'Not answering', tone: 'bad' },
};

export const STATE_LABELS = labelsOf<PageState>({
	waiting: 'plain',
	ready: 'blue',
	leased: 'blue',
	retrying: 'warn',
	blocked: 'warn',
	parked: 'plain',
	excluded: 'plain',
	invalid: 'bad',
});

export const FLAG_LABELS = labelsOf<PageFlag>({
	failing: 'bad',
	stale: 'warn',
	invalidated: 'warn',
	'never-rendered': 'plain',
	discovered: 'blue',
	suspect: 'bad',
	diminished: 'warn',
	partial: 'warn',
});

function labelsOf<Name extends PageState | PageFlag>(tones: Record<Name, Tone>): Record<Name, Label> {
	const names = Object.keys(tones) as Name[];
	return Object.fromEntries(names.map((name) => [name, { text: STATE_NAMES[name], tone: tones[name] }])) as Record<
		Name,
		Label
	>;
}

export const STATE_MEANINGS: Record<PageState | PageFlag, string> = {
	failing: 'Their last render failed. Any earlier good page is still served.',
	stale: 'Their stored page was invalidated, or its next render is late by more than its cadence.',
	invalidated: 'They were invalidated, and have not been rendered since.',
	'never-rendered': 'No render of them has succeeded yet.',
	discovered: 'A crawler asked for them, and no sitemap or list has them.',
	suspect: 'Their last render had lost its title or most of its text, so the earlier page was kept.',
	diminished: 'They lost their title or most of their text for a whole interval, so that version was stored.',
	partial: 'They were stored without a request that has kept failing.',
	waiting: 'Their next render is not due yet.',
	ready: 'They are due, and wait for a free renderer.',
	leased: 'A renderer is working on them.',
	retrying: 'They failed, and will be tried again shortly.',
	blocked: 'They are due, but a pause, their host or the render budget holds them up.',
	parked: 'They have moved for good, are gone or say noindex, and are only looked at now and then.',
	excluded: 'A rule keeps them from being rendered or served.',
	invalid: 'They were written to the table with no usable time. Add them again.',
};

export const RESULT_LABELS: Record<ServingResult, Label> = {
	hit: { text: 'Hit', tone: 'good' },
	stale: { text: 'Stale hit', tone: 'warn' },
	miss: { text: 'Miss, then rendered', tone: 'blue' },
	timeout: { text: 'Miss, took too long', tone: 'bad' },
	failed: { text: 'Miss, render failed', tone: 'bad' },
	overloaded: { text: 'Miss, too many at once', tone: 'bad' },
	ignored: { text: 'Not served here', tone: 'plain' },
	refused: { text: 'Bad token or URL', tone: 'plain' },
};

export const CRAWLER_NAMES: Record<Crawler, string> = {
	google: 'Google',
	bing: 'Bing',
	openai: 'OpenAI',
	anthropic: 'Anthropic',
	perplexity: 'Perplexity',
	apple: 'Apple',
	amazon: 'Amazon',
	yandex: 'Yandex',
	baidu: 'Baidu',
	duckduckgo: 'DuckDuckGo',
	yahoo: 'Yahoo',
	meta: 'Meta',
	twitter: 'X',
	linkedin: 'LinkedIn',
	pinterest: 'Pinterest',
	messaging: 'Chat apps',
	other: 'Others',
};

export const UNCHECKABLE_CAUSES: Record<UncheckableReason, string> = {
	credential: 'Needs a cookie or a credential',
	'unsafe-request': 'Sends a request that is not safe to repeat',
	stream: 'Reads a stream, such as a WebSocket',
	'failed-request': 'One of its requests failed',
	'too-large': 'Makes too many requests',
	'failed-verification': 'Changes although its data does not',
};

/** The options of a select, after one that chooses none. */
export function optionsOf(none: string, labels: Record<string, Label>): Record<string, string> {
	return { '': none, ...Object.fromEntries(Object.entries(labels).map(([value, { text }]) => [value, text])) };
}
