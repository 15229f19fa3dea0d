// node --import=./scripts/typescript.js test/simulator/run.ts [--seeds 1000] [--from 1] [--processes 1] [--adaptive] [--trace]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { range } from '../support/samples.ts';
import { ADAPTIVE, Simulation } from './simulation.ts';

const { values } = parseArgs({
	options: {
		seeds: { type: 'string', default: '1000' },
		from: { type: 'string', default: '1' },
		processes: { type: 'string', default: '1' },
		adaptive: { type: 'boolean', default: false },
		trace: { type: 'boolean', default: false },
	},
});
const [seeds, from, processes] = [values.seeds, values.from, values.processes].map(Number);
if (![seeds, from, processes].every((value) => Number.isInteger(value) && value > 0)) {
	throw new Error('--seeds, --from and --processes take whole numbers from 1');
}

function addTo(totals, counts) {
	for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
	return totals;
}

async function runHere() {
	// Only a trace prints a stack, and every injected fault would take one.
	if (!values.trace) Error.stackTraceLimit = 0;
	const totals = { seeds, failed: 0 };
	for (let seed = from; seed < from + seeds; seed++) {
		try {
			const trace = values.trace ? console.log : undefined;
			const { struck, ...counts } = await new Simulation(seed, trace, values.adaptive ? ADAPTIVE : {}).run();
			addTo(totals, { ...counts, faults: struck.length });
		} catch (error) {
			totals.failed++;
			console.log(`seed ${seed}: ${values.trace ? error.stack : error.message.split('\n')[0]}`);
		}
	}
	const { user, system } = process.cpuUsage();
	return { ...totals, cpuSeconds: Math.round((user + system) / 1e6) };
}

async function runInChild(index) {
	const [start, end] = [index, index + 1].map((share) => from + Math.ceil((seeds * share) / processes));
	if (start === end) return {};
	const flags = [`--from=${start}`, `--seeds=${end - start}`, ...(values.adaptive ? ['--adaptive'] : [])];
	const child = fork(import.meta.filename, flags);
	let totals;
	child.on('message', (message) => (totals = message));
	await once(child, 'close');
	if (!totals) throw new Error(`the process of seeds ${start} to ${end - 1} ended before it had run them`);
	return totals;
}

if (process.send) {
	process.on('disconnect', () => process.exit());
	process.send(await runHere(), () => process.disconnect());
} else {
	const totals = values.trace ? await runHere() : (await Promise.all(range(processes).map(runInChild))).reduce(addTo);
	console.log(totals);
	if (totals.failed > 0) console.log('To watch one: --from SEED --seeds 1 --trace');
	process.exitCode = Number(totals.failed > 0);
}
