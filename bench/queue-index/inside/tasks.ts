/** What the harness can have a thread of an engine do. Inputs and outputs travel as JSON. */
import { loadBarePages } from './bare-pages.ts';
import { baselineSweep } from './baseline.ts';
import { isSteering, setHistories } from './cadence-tasks.ts';
import { cpuOfIndexing, passWithRecords } from './change-tasks.ts';
import { dropInvalidations, ruleEdit } from './pattern-tasks.ts';
import { addHits, grantsUntilMostHit, readEveryRow, setCrawlerHistory, unmarkRows } from './hit-tasks.ts';
import { cpuMs } from './measuring.ts';
import { blockCacheBytes, copySmallPages, makeDue, putBareRows, putPages, renderSmallPages } from './page-tasks.ts';
import { saveProfile, startProfile } from './profiler.ts';
import {
	addArrivals,
	catchSweep,
	claimBest,
	coldStart,
	reschedule,
	restore,
	setVerifying,
	status,
	sweepNow,
} from './queue-tasks.ts';
import type { Site } from './site.ts';
import {
	askAboutRows,
	askAboutStopping,
	askAboutWindows,
	countIndex,
	cpuOfWrites,
	readHead,
	writePass,
} from './table-tasks.ts';

const TASKS = {
	describe: async ({ storage }: Site) => ({ storage, node: process.version }),
	options: async (site: Site) => JSON.stringify((await site.supervisor().whenReady()).context.options()),
	cpuMs: async (_site: Site) => cpuMs(),
	start: async (site: Site) => site.start(),
	stop: (site: Site) => site.stop(),
	startProfile: (_site: Site) => startProfile(),
	saveProfile: (_site: Site, path: string) => saveProfile(path),
	addArrivals,
	addHits,
	askAboutRows,
	askAboutStopping,
	askAboutWindows,
	baselineSweep,
	blockCacheBytes,
	catchSweep,
	claimBest,
	coldStart,
	copySmallPages,
	countIndex,
	cpuOfIndexing,
	cpuOfWrites,
	dropInvalidations,
	grantsUntilMostHit,
	isSteering,
	loadBarePages,
	makeDue,
	passWithRecords,
	putBareRows,
	putPages,
	readEveryRow,
	readHead,
	renderSmallPages,
	reschedule,
	restore,
	ruleEdit,
	setHistories,
	setCrawlerHistory,
	setVerifying,
	status,
	sweepNow,
	unmarkRows,
	writePass,
};

export type TaskName = keyof typeof TASKS;
export type TaskInput<Name extends TaskName> =
	Parameters<(typeof TASKS)[Name]> extends [Site, ...infer Rest] ? Rest : never;
export type TaskOutput<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

export function runTask(site: Site, name: TaskName, input: unknown): Promise<unknown> {
	return TASKS[name](site, input as never);
}
