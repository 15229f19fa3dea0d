import { Command } from 'commander';
import { MAX_DURATION_MS } from '../../client/worker/options.ts';
import { quote } from '../../protocol/errors.ts';
import { readOptions } from '../../protocol/options-file.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { BrowserOptions } from '../../renderer/browser/options.ts';
import { durationMs } from '../arguments.ts';
import { withBrowserFlags } from '../browser-flags.ts';
import { readHeaders, type HeaderFlags } from '../header-flag.ts';
import { printAnswer } from '../print.ts';
import { stopSignal } from '../signals.ts';
import { describeTrial, sumUp } from '../try/describe.ts';
import { sampleOf } from '../try/sample.ts';
import { tryPage, type Trial } from '../try/try-page.ts';

interface Flags extends HeaderFlags, BrowserOptions {
	device?: string;
	config?: string;
	out?: string;
	timeout?: number;
	json?: boolean;
}

const DEFAULT_TIMEOUT_MS = 30_000;

export const command = withBrowserFlags(
	new Command('try')
		.description('render pages as a worker would, with no node, and say what a crawler would get and why')
		.argument('<url...>', 'pages, or sitemaps to take a sample from')
		.option('--device <type>', 'desktop, mobile or tablet (default: the first of deviceTypes)')
		.option('--config <file>', "a node's options (default: serving and checks are on)")
		.option('--out <dir>', 'write the stored HTML and screenshots here')
		.option('--timeout <duration>', 'longest render (default: 30s)', durationMs(1000, MAX_DURATION_MS))
		.option('--json', 'print a line of JSON for each page'),
).action(tryPages);

async function tryPages(given: string[], flags: Flags): Promise<void> {
	const urls = given.map(toUrl);
	const options = flags.config === undefined ? undefined : readOptions([{ path: flags.config }]);
	const hostHeaders = readHeaders(flags);
	const timeoutMs = flags.timeout ?? DEFAULT_TIMEOUT_MS;
	const { openBrowser } = await import('../../renderer/browser/index.ts');
	const browser = await openBrowser({ ...flags, hostHeaders, timeoutMs });
	const setup = {
		browser,
		options,
		hostHeaders,
		timeoutMs,
		device: flags.device,
		out: flags.out,
		signal: stopSignal(),
	};
	const trials: Trial[] = [];
	try {
		for (const url of urls) {
			const sample = await sampleOf(url, setup);
			if (sample)
				console.error(`Trying ${sample.urls.length} of the ${sample.found} pages that ${maskPasswords(url)} lists.`);
			for (const page of sample?.urls ?? [url]) {
				const trial = await tryPage(page, setup, trials.length + 1);
				if (setup.signal.aborted) throw new Error('stopped');
				trials.push(trial);
				printAnswer(flags, trial, describeTrial(trial, sample === undefined));
			}
		}
	} finally {
		await browser.close();
	}
	if (trials.length > 1 && !flags.json) printAnswer(flags, undefined, sumUp(trials));
	if (trials.some(({ outcome }) => outcome === 'failed')) process.exitCode = 1;
}

/** People leave out the scheme. */
function toUrl(text: string): string {
	const isLocal = /^(?:localhost|127\.[\d.]+|\[::1\])(?:[:/]|$)/i.test(text.trim());
	const url = URL.parse(text.includes('://') ? text : `${isLocal ? 'http' : 'https'}://${text.trim()}`);
	if (url?.protocol.startsWith('http') && !/^\s*[./]/.test(text)) return url.href;
	throw new Error(`${quote(maskPasswords(text))} is not an http or https URL`);
}
