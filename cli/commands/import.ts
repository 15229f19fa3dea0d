import { setFlagsFromString } from 'node:v8';
import { InvalidArgumentError } from 'commander';
import { hostOfUrl } from '../../protocol/cache-key.ts';
import { messageOf } from '../../protocol/errors.ts';
import { hostName, interval } from '../../protocol/fields.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';
import { decoderFor } from '../../importer/decode.ts';
import { Importer } from '../../importer/importer.ts';
import { describeDiagnostic, fail, warn } from '../../importer/report.ts';
import type { ImportReport } from '../../protocol/sitemaps.ts';
import { Walk } from '../../importer/walk.ts';
import { parserOf } from '../arguments.ts';
import { headerFileOption, headerOption, readHeaders, type HeaderFlags } from '../header-flag.ts';
import { DryRun } from '../import/forecast.ts';
import { printReport, startProgressBar } from '../import/print.ts';
import { remoteTarget } from '../import/remote-target.ts';
import { toRoot, type NamedRoot } from '../import/roots.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';

interface ImportFlags extends RemoteFlags, HeaderFlags {
	dryRun?: boolean;
	interval?: number;
	ignoreChangefreq?: boolean;
	prune?: boolean;
	force?: boolean;
	name?: string;
	encoding?: string;
	column?: string;
	baseUrl?: string;
	allowHost?: string[];
	strict?: boolean;
}

export const command = remoteCommand('import')
	.description('schedule the pages of sitemaps, robots.txt, feeds, lists, CSV, JSON Lines or an export')
	.argument('<source...>', 'files, URLs, or - for standard input')
	.option('--dry-run', 'change nothing, and forecast renders a second; needs no server')
	.option('--interval <duration>', "cadence of pages that state none (default: the server's)", parserOf(interval))
	.option('--ignore-changefreq', 'ignore the cadences that pages state')
	.option('--prune', 'remove the pages that these sources no longer list')
	.option('--force', 'let --prune remove more than a fifth of a source')
	.option('--name <name>', 'what --prune knows these sources by (default: the URL or full path of each)')
	.option('--encoding <name>', 'encoding of files that are not Unicode (default: windows-1252)')
	.option('--column <name>', 'the column that holds the pages, where several hold URLs')
	.option('--base-url <url>', 'the site of entries that are only paths, as in an analytics export', toBaseUrl)
	.option(
		'--allow-host <host>',
		"follow links only to a source's own host and this one, even if it is private; '*' is any public host; may be repeated",
		addHost,
	)
	.addOption(headerOption())
	.addOption(headerFileOption())
	.option('--strict', 'fail if any entry is rejected')
	.action(runImport);

function addHost(text: string, hosts: string[] = []): string[] {
	return [...hosts, text === '*' ? text : parserOf(hostName)(text)];
}

function toBaseUrl(text: string): string {
	if (hostOfUrl(text) !== undefined && !/[?#]/.test(text)) return text.replace(/\/+$/, '');
	throw new InvalidArgumentError('It must be an http or https URL with no query, such as https://shop.example.com.');
}

async function runImport(sources: string[], flags: ImportFlags): Promise<void> {
	// Batches outlive a scavenge while they wait for the server, so Node 24 would grow its young generation by 100 MB.
	setFlagsFromString('--semi-space-growth-factor=1');
	if (flags.force && !flags.prune) throw new Error('--force does nothing without --prune');
	if (flags.prune && !flags.name && sources.includes('-')) {
		throw new Error('--prune needs --name for standard input, to know which pages it listed before');
	}
	if (flags.encoding !== undefined) decoderFor(flags.encoding);
	const hostHeaders = readHeaders(flags);
	const roots = [...new Set(sources)].map(toRoot);
	const server = remoteTarget(connect(flags));
	const dryRun = flags.dryRun ? new DryRun(server) : undefined;
	const importer = new Importer(dryRun ?? server, {
		interval: flags.interval,
		isIntervalForced: flags.ignoreChangefreq,
		onPage: (row) => dryRun?.count(row),
	});
	const { report } = importer;
	try {
		await readAll(importer, roots, flags, hostHeaders);
		if (flags.prune) await importer.prune(flags.force === true);
	} catch (error) {
		if (dryRun) warn(report, { source: flags.url, reason: `cannot tell what a prune would do: ${messageOf(error)}` });
		else fail(report, { source: flags.url, reason: messageOf(error) });
	}

	if (flags.json) console.log(JSON.stringify({ ...report, forecast: dryRun?.forecast }));
	else printReport(report, dryRun?.forecast);
	const failure = failureOf(report, flags);
	if (failure !== undefined) throw new Error(failure);
}

async function readAll(
	importer: Importer,
	roots: readonly NamedRoot[],
	flags: ImportFlags,
	hostHeaders: readonly HostHeader[],
): Promise<void> {
	const { encoding, column, baseUrl, allowHost: allowHosts = ['*'] } = flags;
	const bar = startProgressBar(importer.report);
	try {
		for (const [index, { root, name }] of roots.entries()) {
			const onProgress = (share: number): void => bar.update((index + share) / roots.length);
			const walk = new Walk(root, { encoding, column, baseUrl, allowHosts, hostHeaders, onProgress });
			await importer.read(walk, flags.name || name);
		}
	} finally {
		bar.stop();
	}
}

function failureOf(report: ImportReport, { strict, json, dryRun }: ImportFlags): string | undefined {
	const { partial, pruneRefused, rejected, rejectedCount } = report;
	const cause = json && rejectedCount > 0 ? `: ${describeDiagnostic(rejected[0])}` : '';
	if (partial) return `the import is incomplete${pruneRefused ? ', and nothing was pruned' : ''}${cause}`;
	if (pruneRefused !== undefined) return `nothing was pruned: ${pruneRefused}`;
	const isNothingIn = !dryRun && report.created + report.updated + report.unchanged === 0;
	return rejectedCount > 0 && (strict || isNothingIn) ? `entries were rejected${cause}` : undefined;
}
