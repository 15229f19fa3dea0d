import { SingleBar } from 'cli-progress';
import ms from 'ms';
import { describeDiagnostic } from '../../importer/report.ts';
import type { ImportReport, Diagnostic } from '../../protocol/sitemaps.ts';
import type { Forecast } from './forecast.ts';

const SHOWN_LINES = 20;

const count = (value: number): string => value.toLocaleString('en-US');

/** Drawn on standard error, and only if that is a terminal. Its value runs from 0 to 1. */
export function startProgressBar(report: ImportReport): SingleBar {
	const bar = new SingleBar({
		format: '{bar} {percentage}%  {value}',
		formatValue: (value, _options, type) => (type === 'value' ? `${count(report.found)} URLs` : String(value)),
		stream: process.stderr,
		clearOnComplete: true,
		// Otherwise it changes a mode of the terminal, which Ctrl-C would leave changed.
		linewrap: true,
	});
	bar.start(1, 0);
	return bar;
}

export function printReport(report: ImportReport, forecast: Forecast | undefined): void {
	const { found, created, updated, unchanged, excluded = 0, removed, skipped = 0, rejectedCount } = report;
	printDiagnostics('warning', report.warnings, report.warnings.length);
	printDiagnostics('rejected', report.rejected, rejectedCount);
	const totals = forecast ? { 'to prune': removed } : { created, updated, unchanged, excluded, removed };
	const parts = Object.entries({ ...totals, skipped, rejected: rejectedCount })
		.filter(([name, value]) => value > 0 || ['created', 'updated', 'unchanged'].includes(name))
		.map(([name, value]) => `, ${count(value)} ${name}`);
	console.log(`${count(found)} ${found === 1 ? 'URL' : 'URLs'} found${parts.join('')}`);
	if (forecast) printForecast(forecast);
}

function printDiagnostics(kind: string, diagnostics: readonly Diagnostic[], total: number): void {
	for (const diagnostic of diagnostics.slice(0, SHOWN_LINES))
		console.error(`${kind}: ${describeDiagnostic(diagnostic)}`);
	if (total > SHOWN_LINES) console.error(`${kind}: ${count(total - SHOWN_LINES)} more; --json lists more of them`);
}

function printForecast({ rendersPerSecond, rendersPerDay, cadences }: Forecast): void {
	for (const { interval, pages } of cadences.slice(0, SHOWN_LINES)) {
		const cadence =
			interval === null ? 'at the default interval, taken as 1 day' : `every ${ms(interval, { long: true })}`;
		console.log(`${count(pages).padStart(12)}  ${cadence}`);
	}
	if (cadences.length > SHOWN_LINES)
		console.log(`${''.padStart(12)}  and ${cadences.length - SHOWN_LINES} more cadences`);
	const rate = rendersPerSecond.toLocaleString('en-US', { maximumSignificantDigits: 3 });
	console.log(`That is ${rate} renders a second, or ${count(Math.round(rendersPerDay))} a day, for each device.`);
	console.log('This was a dry run: nothing has changed.');
}
