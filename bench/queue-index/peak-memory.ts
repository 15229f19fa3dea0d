/** Preloaded into a command, to write its peak resident kilobytes to descriptor 3. */
import { existsSync, readFileSync, writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

const STATUS = '/proc/self/status';

if (isMainThread) {
	process.on('exit', () => {
		// On Linux, maxRSS starts from the size of the parent process.
		const peak = existsSync(STATUS) ? /VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, 'utf8'))?.[1] : undefined;
		writeSync(3, peak ?? String(process.resourceUsage().maxRSS));
	});
}
