export interface Capacity {
	verdict: 'keeping-up' | 'catching-up' | 'falling-behind' | 'failing' | 'unknown';
	summary: string;
	/** Whether failures are the news. It may be set under any verdict but `keeping-up`. */
	isFailing: boolean;
	/** Due rows that have yet to be rendered: ready, leased or waiting to retry. */
	backlog: number;
	/** Those of them whose host is paused, held or down. More renderers would not help these. */
	blocked: number;
	demandPerSecond: number | null;
	throughputPerSecond: number;
	failuresPerSecond: number;
	/** How far back the measured rates look. */
	windowMs: number;
	renderTimeMs: number | null;
	/** The rate at which the present backlog is being worked on. Null if there is none, or it is too early to tell. */
	recentPerSecond: number | null;
	/** For the backlog that is not blocked. Null during a pause, while it does not shrink, and until that is known. */
	drainMs: number | null;
	slotsBusy: number | null;
	slotsNeeded: number | null;
	/** What a completed render costs, its failed attempts included. */
	slotMsPerRender: number | null;
}
