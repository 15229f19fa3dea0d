/** What a process and everything below it use, as Linux reports it. */
import { readdirSync, readFileSync } from 'node:fs';

/** Linux reports CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

export function processTree(root: number): number[] {
	const parents = readdirSync('/proc')
		.filter((name) => /^\d+$/.test(name))
		.map((name) => ({ pid: Number(name), parent: statOf(Number(name))[1] }));
	const below = (pid: number): number[] => [
		pid,
		...parents.filter(({ parent }) => parent === pid).flatMap((child) => below(child.pid)),
	];
	return below(root);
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
