/** The routes' types, under the names that the client exports. Times are epoch milliseconds. Answers may gain fields. */
import type { Explanation as FullExplanation } from '../protocol/explain.ts';
import type { Options } from '../protocol/options.ts';
import type { RowInput } from '../protocol/schedule.ts';
import type { Status as FullStatus, StatusMessage } from '../protocol/status.ts';

export type { Changed, ChangedInput } from '../protocol/changed.ts';
export type { Duration } from '../protocol/fields.ts';
export type { Invalidated, InvalidateInput, InvalidationProgress } from '../protocol/invalidation.ts';
export type { Job, LeaseAnswer } from '../protocol/jobs.ts';
export type { ListedPage, PageFilter, PageList, PagesInput as PagesQuery } from '../protocol/page-list.ts';
export type { PageRequest as Page, Rejection } from '../protocol/page-request.ts';
export type { Pause as PauseScope, PauseState } from '../protocol/pauses.ts';
export type { Result, ResultAnswer, ResultStatus } from '../protocol/results.ts';
export type { RenderSettings } from '../protocol/rules.ts';
export type { Removed, Scheduled } from '../protocol/schedule.ts';
export type { CrawlerLog, CrawlerLogQuery, CrawlerRequest } from '../protocol/serving.ts';
export type { SweepReport } from '../protocol/sweep.ts';

export interface ScheduleRow extends Omit<RowInput, 'nextRenderTime' | 'state'> {
	/** A Date is sent as ISO text. */
	nextRenderTime?: RowInput['nextRenderTime'] | Date;
}

/** What a node tells its renderers over MQTT. */
export type Outlook = Omit<StatusMessage, 'updatedTime'>;

/** Types the fields that a server of any release sends. The others are there too, as `unknown`. */
type Stable<Answer, Field extends keyof Answer> = Pick<Answer, Field> & Record<string, unknown>;

type StatusField =
	| 'ranked'
	| 'due'
	| 'leased'
	| 'retrying'
	| 'invalid'
	| 'pages'
	| 'lastSweep'
	| 'rowsScanned'
	| 'auditRepairs';

export interface Status extends Outlook, Stable<FullStatus, StatusField> {
	options: Stable<Options, 'deviceTypes' | 'rendererRoles' | 'callbackOrigin'>;
}

/** Of a valid row. One that has no usable time is `invalid`, and its `nextRenderTime` is null. */
export interface Explanation extends Stable<FullExplanation, 'cacheKey' | 'reason' | 'interval' | 'attempts'> {
	state: Exclude<FullExplanation['state'], 'invalid'>;
	nextRenderTime: number;
}
