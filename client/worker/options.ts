import type { ConnectionOptions } from '../connection.ts';
import type { Job, Result, ResultStatus } from '../types.ts';

/** Without an `outcome`, it follows from `error`, `redirectedTo` and `isIndexable`, and is otherwise `rendered`. */
export interface Rendering extends Partial<Omit<Result, 'id' | 'headers'>> {
	headers?: Result['headers'] | Headers;
	/** Not compressed, whatever the headers say. The worker compresses it. */
	content?: string | Uint8Array;
	/** What a failed render had come to. It is never served, and with an `account` the dashboard shows it. */
	refusedHtml?: string;
}

type Rendered = Rendering | string | Uint8Array | void;

/** A throw is a failed attempt. The signal fires when the job times out, loses its lease or is released. */
export type Render = (job: Job, signal: AbortSignal) => Rendered | Promise<Rendered>;

export type WorkerEvent =
	| { type: 'started'; job: Job }
	| { type: 'reported'; job: Job; result: Result; status: ResultStatus }
	| { type: 'released'; job: Job }
	/** The queue did not hear how this job ended. */
	| { type: 'lost'; job: Job; cause: string }
	| { type: 'warning'; message: string };

/** Each job that was claimed is counted once. */
export interface WorkerSummary {
	/** Reported with any verdict on the page: rendered, redirected or non-indexable. */
	completed: number;
	/** Checked, and not rendered. It is left out until the queue asks for a check. */
	unchanged?: number;
	failed: number;
	/** Reported, but the queue had moved on. */
	stale: number;
	released: number;
	lost: number;
}

export interface WorkerOptions extends Omit<ConnectionOptions, 'url'> {
	render: Render;
	/** The origins of the nodes to claim from. Give these, `mqttUrl` or both. */
	nodes?: readonly string[];
	/** Any node's MQTT address. Every node that announces itself there is claimed from. */
	mqttUrl?: string;
	/** The origin of an announced node. By default port 9926, over https if MQTT is encrypted. */
	nodeUrl?: (hostname: string) => string;
	/** Renders at once. Default 4. */
	concurrency?: number;
	/** After this long a render is a failed attempt. Default 2 minutes. */
	timeoutMs?: number;
	/** How long renders may go on after a stop, before they are released. Default 10 seconds. */
	graceMs?: number;
	/** Stop once no node has a job to give, and fail if one cannot be asked. Not with `mqttUrl`. */
	untilIdle?: boolean;
	/** Ask for jobs with `check`. `render` must then report a `record`, and may answer `unchanged`. */
	checks?: boolean;
	/** Ask for jobs with `history`. `render` must then also obey the `maxAgeMs` of a job's `check`. */
	history?: boolean;
	/** Stops the worker. Without it, SIGTERM and SIGINT do. */
	signal?: AbortSignal;
	/** By default, warnings and lost jobs go to standard error. */
	onEvent?: (event: WorkerEvent) => void;
}

export type WorkerSettings = WorkerOptions & Required<Pick<WorkerOptions, keyof typeof DEFAULTS | 'onEvent'>>;

export const DEFAULTS = { concurrency: 4, timeoutMs: 120_000, graceMs: 10_000 };
export const MAX_CONCURRENCY = 4000;
export const MAX_DURATION_MS = 86_400_000;

/** Throws an error that names the option at fault. */
export function settingsOf(options: WorkerOptions): WorkerSettings {
	if (typeof options.render !== 'function') throw new TypeError('render: must be a function');
	if (options.nodes !== undefined && !Array.isArray(options.nodes)) throw new TypeError('nodes: must be a list');
	if (!options.nodes?.length && !options.mqttUrl) throw new TypeError('nodes, mqttUrl: give at least one');
	if (options.untilIdle && options.mqttUrl) throw new TypeError('untilIdle: needs a list of nodes, and no MQTT');
	const numberOf = (name: keyof typeof DEFAULTS, min: number, max: number): number => {
		const value = options[name] ?? DEFAULTS[name];
		if (Number.isInteger(value) && value >= min && value <= max) return value;
		throw new RangeError(`${name}: must be a whole number from ${min} to ${max}`);
	};
	return {
		...options,
		concurrency: numberOf('concurrency', 1, MAX_CONCURRENCY),
		timeoutMs: numberOf('timeoutMs', 1, MAX_DURATION_MS),
		graceMs: numberOf('graceMs', 0, MAX_DURATION_MS),
		onEvent: options.onEvent ?? logProblems,
	};
}

function logProblems(event: WorkerEvent): void {
	if (event.type === 'warning') console.warn(`harper-render-sweep: ${event.message}`);
	if (event.type === 'lost') console.warn(`harper-render-sweep: lost ${JSON.stringify(event.job.url)}: ${event.cause}`);
}
