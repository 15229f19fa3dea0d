import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { check, checkCount, perSecond } from './inside/measuring.ts';

export interface WrkLoad {
	origin: string;
	/** Asked for in turn, over and over. */
	paths: readonly string[];
	headers: Record<string, string>;
	/** The answers may not be much shorter on average. */
	bodyBytes: number;
	/** With this, a few connections each pause between requests, so that no answer waits behind the load itself. */
	isPaced?: boolean;
}

const CONNECTIONS = 64;
const PACED = { connections: 8, script: '\nfunction delay() return 5 end' };

/** The requests are made up beforehand, and no answer is shown to Lua, so that `wrk` takes little of the machine. */
const SCRIPT = `
local requests, sent = {}, 0
function init(arguments)
	for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("GET", path) end
end
function request()
	sent = sent + 1
	return requests[sent % #requests + 1]
end
function done(summary, latency)
	local errors = summary.errors
	local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
	io.write(string.format("RESULT %d %d %.0f %d %d\\n", summary.requests, summary.duration, summary.bytes, failed,
		latency:percentile(99)))
end`;

/** Autocannon cannot read bodies of this size fast enough to measure with. */
export async function runWrk(
	folder: string,
	seconds: number,
	load: WrkLoad,
): Promise<{ answers: number; rate: number; p99Ms: number }> {
	const [script, list] = [join(folder, 'load.lua'), join(folder, 'paths.txt')];
	writeFileSync(script, SCRIPT + (load.isPaced ? PACED.script : ''));
	writeFileSync(list, load.paths.join('\n'));
	const headers = Object.entries(load.headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
	const flags = [
		'-t1',
		`-c${load.isPaced ? PACED.connections : CONNECTIONS}`,
		`-d${seconds}s`,
		'--timeout',
		'30s',
		'-s',
		script,
		...headers,
	];
	const { stdout } = await promisify(execFile)('wrk', [...flags, load.origin, '--', list]);
	const [answers, microseconds, bytes, failed, p99] = stdout.split('RESULT ')[1].split(' ').map(Number);
	checkCount('failed requests', failed, 0);
	check(answers > 0 && bytes >= (answers * load.bodyBytes) / 2, `${answers} answers held only ${bytes} bytes`);
	return { answers, rate: perSecond(answers, microseconds / 1000), p99Ms: p99 / 1000 };
}
