/** What a process and everything below it use, as Linux reports it. */
import { readdirSync, readFileSync } from 'node:fs';
import { groupBy } from '../../../protocol/batches.ts';

/** Linux reports CPU time in hundredths of a second. */
const MS_PER_TICK = 10;
const SAMPLE_MS = 250;

/** The CPU time of a process's children. One that is killed takes that of its own children with it, so each is sampled. */
export class ChildrenMeter {
	readonly #root: number;
	readonly #highest = new Map<number, number>();
	readonly #timer = setInterval(() => this.cpuMs(), SAMPLE_MS).unref();

	constructor(root: number) {
		this.#root = root;
	}

	cpuMs(): number {
		const children = childrenByParent();
		for (const child of children.get(this.#root) ?? []) {
			this.#highest.set(child, Math.max(this.#highest.get(child) ?? 0, cpuMs(processTree(child, children))));
		}
		return sum([...this.#highest.values()]);
	}

	stop(): void {
		clearInterval(this.#timer);
	}
}

/** A parent comes before its children, so one that ends during a reading is not counted twice. */
export function processTree(root: number, children: Map<number, number[]> = childrenByParent()): number[] {
	return [root, ...(children.get(root) ?? []).flatMap((child) => processTree(child, children))];
}

function childrenByParent(): Map<number, number[]> {
	const pids = readdirSync('/proc')
		.filter((name) => /^\d+$/.test(name))
		.map(Number);
	return groupBy(pids, (pid) => statOf(pid)[1]);
}

/** User and system time, with that of children which have ended. */
export function cpuMs(pids: readonly number[]): number {
	return MS_PER_TICK * sum(pids.flatMap((pid) => statOf(pid).slice(11, 15)));
}

/** Without that of any child. */
export function ownCpuMs(pid: number): number {
	return MS_PER_TICK * sum(statOf(pid).slice(11, 13));
}

/** Without mapped files, which the processes share. */
export function residentBytes(pids: readonly number[]): number {
	return (
		1024 * sum(pids.flatMap((pid) => read(pid, 'status').match(/(?<=^Rss(?:Anon|Shmem):\s+)\d+/gm) ?? []).map(Number))
	);
}

/** The fields after the program's name, which may hold spaces. */
function statOf(pid: number): number[] {
	const stat = read(pid, 'stat');
	return stat
		.slice(stat.lastIndexOf(')') + 2)
		.split(' ')
		.map(Number);
}

/** Empty if the process has just ended. */
function read(pid: number, file: string): string {
	try {
		return readFileSync(`/proc/${pid}/${file}`, 'utf8');
	} catch {
		return '';
	}
}

function sum(values: readonly number[]): number {
	return values.reduce((total, value) => total + value, 0);
}
