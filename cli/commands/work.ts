import { Option } from 'commander';
import { runWorker } from '../../client/index.ts';
import { DEFAULTS, MAX_CONCURRENCY, MAX_DURATION_MS } from '../../client/worker/options.ts';
import { openRenderer, type RendererOptions } from '../../renderer/open-renderer.ts';
import { durationMs, repeatable, wholeNumber } from '../arguments.ts';
import { withBrowserFlags } from '../browser-flags.ts';
import { readHeaders, type HeaderFlags } from '../header-flag.ts';
import { printAnswer } from '../print.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';
import { credentialsFromEnvironment } from '../serve/credentials.ts';
import { stopSignal } from '../signals.ts';
import { printEvent } from '../work/progress.ts';

interface Flags extends RemoteFlags, HeaderFlags, Omit<RendererOptions, 'hostHeaders' | 'timeoutMs'> {
	node?: string[];
	mqtt?: string;
	timeout?: number;
	grace?: number;
	untilIdle?: boolean;
}

/** A handler that ignored its signal may hold a timer or a socket for ever. */
const EXIT_TIMEOUT_MS = 1000;

export const command = withBrowserFlags(
	remoteCommand('work')
		.description('claim jobs, fetch or render their pages, and store them')
		.option('--browser', "render in the machine's Chromium, instead of fetching over HTTP"),
)
	.addOption(
		new Option('--handler <file>', 'a module that exports render(job, signal)').conflicts([
			'browser',
			'chromium',
			'header',
			'headerFile',
		]),
	)
	.option('--node <url>', 'another node to claim from; may be repeated', repeatable)
	.option('--mqtt <url>', 'find the nodes here, and reach each on the scheme and port of --url')
	.option('--concurrency <count>', 'pages at once (default: 4)', wholeNumber(1, MAX_CONCURRENCY))
	.option('--timeout <duration>', 'longest render (default: 2m)', durationMs(1, MAX_DURATION_MS))
	.option('--grace <duration>', 'time to finish after a stop signal (default: 10s)', durationMs(0, MAX_DURATION_MS))
	.addOption(new Option('--until-idle', 'stop once no job is to be had, and fail if any job did').conflicts('mqtt'))
	.action(work);

async function work(flags: Flags): Promise<void> {
	const { url } = connect(flags);
	const signal = stopSignal();
	const timeoutMs = flags.timeout ?? DEFAULTS.timeoutMs;
	try {
		const renderer = await openRenderer({ ...flags, hostHeaders: readHeaders(flags), timeoutMs });
		console.error(`Waiting for jobs from ${flags.mqtt ? 'the nodes announced over MQTT' : url}. Ctrl-C stops.`);
		const summary = await runWorker({
			...credentialsFromEnvironment(),
			nodes: [...(flags.mqtt ? [] : [url]), ...(flags.node ?? [])],
			mqttUrl: flags.mqtt,
			nodeUrl: (hostname) => Object.assign(new URL(url), { hostname }).href,
			render: renderer.render,
			checks: renderer.checks,
			history: renderer.checks,
			concurrency: flags.concurrency,
			timeoutMs,
			graceMs: flags.grace,
			untilIdle: flags.untilIdle,
			signal,
			onEvent: (event) => printEvent(event, flags.json),
		}).finally(() => renderer.close?.());
		const counts = Object.entries(summary).map(([name, count]) => `${count} ${name}`);
		printAnswer(flags, { type: 'summary', ...summary }, [counts.join(', ')]);
		if (flags.untilIdle && summary.failed + summary.lost > 0) process.exitCode = 1;
	} finally {
		setTimeout(() => process.stdout.write('', () => process.exit()), EXIT_TIMEOUT_MS).unref();
	}
}
