/** The API's states in the words of someone who has not read how the scheduler works, for the dashboard and its download. */
import type { Explanation } from './explain.ts';
import type { PageFlag, PageState } from './page-list.ts';

export const STATE_NAMES: Record<PageState | PageFlag, string> = {
	waiting: 'Scheduled',
	ready: 'Due',
	leased: 'Rendering',
	retrying: 'To be retried',
	blocked: 'Held up',
	parked: 'Parked',
	excluded: 'Excluded',
	invalid: 'Invalid',
	failing: 'Failing',
	stale: 'Stale',
	invalidated: 'Invalidated',
	'never-rendered': 'Never rendered',
	discovered: 'Discovered',
	suspect: 'Suspect',
	diminished: 'Diminished',
	partial: 'Partial',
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
	'non-indexable': 'Gone or not indexable',
	failed: 'Failed',
	expired: 'The renderer never reported',
	released: 'Handed back by the renderer',
};
