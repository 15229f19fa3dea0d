/** The API's states and causes, in the words of someone who has not read how the scheduler works. */
import type { NodeState } from '../protocol/cluster.ts';
import type { Crawler } from '../protocol/crawlers.ts';
import type { Explanation } from '../protocol/explain.ts';
import type { UncheckableReason } from '../protocol/inputs.ts';
import type { PageFlag, PageState } from '../protocol/page-list.ts';
import type { ServingResult } from '../protocol/serving.ts';
import type { Label } from './components/text.tsx';

export const QUEUE_LABELS: Record<string, Label> = {
	queued: { text: 'Pages due', tone: 'blue' },
	empty: { text: 'Nothing due', tone: 'plain' },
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

export const STATE_LABELS: Record<PageState, Label> = {
	waiting: { text: 'Scheduled', tone: 'plain' },
	ready: { text: 'Due', tone: 'blue' },
	leased: { text: 'Rendering', tone: 'blue' },
	retrying: { text: 'To be retried', tone: 'warn' },
	blocked: { text: 'Held up', tone: 'warn' },
	parked: { text: 'Parked', tone: 'plain' },
	excluded: { text: 'Excluded', tone: 'plain' },
	invalid: { text: 'Invalid', tone: 'bad' },
};

export const FLAG_LABELS: Record<PageFlag, Label> = {
	failing: { text: 'Failing', tone: 'bad' },
	stale: { text: 'Stale', tone: 'warn' },
	invalidated: { text: 'Invalidated', tone: 'warn' },
	'never-rendered': { text: 'Never rendered', tone: 'plain' },
	discovered: { text: 'Discovered', tone: 'blue' },
	suspect: { text: 'Suspect', tone: 'bad' },
	diminished: { text: 'Diminished', tone: 'warn' },
	partial: { text: 'Partial', tone: 'warn' },
};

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
	blocked: 'They are due, but their host is paused, down or at its limit.',
	parked: 'They have moved for good, are gone or say noindex, and are only looked at now and then.',
	excluded: 'A rule keeps them from being rendered or served.',
	invalid: 'They were written to the table with no usable time. Add them again.',
};

export const CADENCE_SOURCES: Record<Explanation['intervalSource'], string> = {
	row: 'set for this page',
	rule: 'from a rule',
	sitemap: 'from its sitemap',
	defaultInterval: 'the default',
};

export const OUTCOMES: Record<string, string> = {
	rendered: 'Rendered',
	unchanged: 'Checked, and unchanged',
	redirected: 'Redirected',
	moved: 'Moved for good',
	'non-indexable': 'Not indexable',
	failed: 'Failed',
	expired: 'The renderer never reported',
	released: 'Handed back by the renderer',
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
