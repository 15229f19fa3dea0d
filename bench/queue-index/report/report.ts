import { availableParallelism, cpus, totalmem } from 'node:os';
import type { Plan } from '../plan.ts';

/** What a figure must reach: its own value, or its ratio to the baseline. */
export interface Bar {
	of: 'ours' | 'ratio';
	is: 'at least' | 'at most';
	value: number;
}

export interface Measurement {
	measure: string;
	unit: string;
	ours: number;
	baseline?: number;
	/** The ratio is then baseline over ours, and so says how many times faster. */
	isSpeedup?: boolean;
	bar?: Bar;
}

export interface Figure extends Measurement {
	section: string;
	ratio?: number;
	held?: boolean;
}

export interface Table {
	title: string;
	columns: string[];
	rows: (string | number)[][];
}

/** The document that `--json` prints. */
export interface Report {
	/** The storage. `memory` if no section that ran uses any. */
	engine: 'rocksdb' | 'lmdb' | 'memory';
	server?: { name: string; node: string; threads: number };
	machine: { cpu: string; cores: number; memoryGb: number; platform: string; node: string };
	sizes: Pick<Plan, 'rows' | 'due' | 'churn' | 'rounds'>;
	figures: Figure[];
	tables: Table[];
	skipped: { section: string; reason: string }[];
	failed: { section: string; reason: string }[];
	notes: string[];
	files: string[];
}

export function emptyReport({ rows, due, churn, rounds }: Plan): Report {
	const machine = {
		cpu: cpus()[0]?.model ?? 'unknown',
		cores: availableParallelism(),
		memoryGb: Math.round(totalmem() / 2 ** 30),
		platform: `${process.platform} ${process.arch}`,
		node: process.version,
	};
	const findings = { figures: [], tables: [], skipped: [], failed: [], notes: [], files: [] };
	return { engine: 'memory', machine, sizes: { rows, due, churn, rounds }, ...findings };
}

export const atMost = (value: number): Bar => ({ of: 'ours', is: 'at most', value });
export const atLeast = (value: number): Bar => ({ of: 'ours', is: 'at least', value });
export const ratioAtMost = (value: number): Bar => ({ of: 'ratio', is: 'at most', value });
export const ratioAtLeast = (value: number): Bar => ({ of: 'ratio', is: 'at least', value });

/** A bar on a ratio gets no verdict if its baseline could not be measured. */
export function judge(section: string, measurement: Measurement): Figure {
	const { ours, baseline, isSpeedup, bar } = measurement;
	const figure: Figure = { section, ...measurement };
	if (baseline !== undefined) figure.ratio = isSpeedup ? baseline / ours : ours / baseline;
	const judged = bar && figure[bar.of];
	if (bar && judged !== undefined) figure.held = bar.is === 'at least' ? judged >= bar.value : judged <= bar.value;
	return figure;
}
