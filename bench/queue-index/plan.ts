import { Command, InvalidArgumentError, Option } from 'commander';
import { wholeNumber } from '../../cli/arguments.ts';

const PRESETS = {
	tiny: { rows: 2000, due: 600, churn: 1, rounds: 1, pages: 500, renders: 500, sitePages: 26, sample: 1, days: 7 },
	default: {
		rows: 200_000,
		due: 50_000,
		churn: 2,
		rounds: 3,
		pages: 1000,
		renders: 100_000,
		sitePages: 2000,
		sample: 8,
		days: 28,
	},
	production: {
		rows: 1_300_000,
		due: 300_000,
		churn: 2,
		rounds: 3,
		pages: 1000,
		renders: 100_000,
		sitePages: 2000,
		sample: 8,
		days: 28,
	},
};

interface Flags {
	preset: keyof typeof PRESETS;
	engine: 'harper' | 'rocksdb';
	threads: number;
	only: string[];
	features?: boolean;
	trace?: string;
	root?: string;
	chromium?: string;
	stockRenderer?: string;
	realPages?: string;
	release?: string;
	sites?: string;
	out: string;
	profile?: boolean;
	json?: boolean;
	markdown?: boolean;
}

export type Plan = Flags & typeof PRESETS.default;

const MIN_DUE = 200;
const MAX_DUE = 500_000;

export function readPlan(sectionNames: readonly string[]): Plan {
	const sections = (text: string): string[] => {
		const names = text.split(',');
		const unknown = names.find((name) => !sectionNames.includes(name));
		if (unknown === undefined) return names;
		throw new InvalidArgumentError(`There is no section "${unknown}"; there are ${sectionNames.join(', ')}.`);
	};
	const command = new Command('npm run bench --')
		.description('Ages a corpus as production does, and measures the scheduler against its bars.')
		.addOption(new Option('--preset <name>', 'the sizes').choices(Object.keys(PRESETS)).default('default'))
		.option('--rows <count>', 'rows in the table', wholeNumber(2 * MIN_DUE, 20_000_000))
		.option('--due <count>', 'overdue rows; at most half of all', wholeNumber(MIN_DUE, MAX_DUE))
		.option('--churn <count>', 'how often every row is rewritten', wholeNumber(0, 100))
		.option('--rounds <count>', 'rounds of each timing; the median counts', wholeNumber(1, 100))
		.option('--pages <count>', 'pages that the footprint and changed sections store', wholeNumber(1, 20_000_000))
		.option('--renders <count>', 'renders that it then stores over them', wholeNumber(0, 100_000_000))
		.addOption(
			new Option('--engine <name>', 'inside Harper, or on RocksDB alone')
				.choices(['harper', 'rocksdb'])
				.default('harper'),
		)
		.option('--threads <count>', "Harper's threads", wholeNumber(1, 64), 2)
		.option('--only <sections>', 'sections to run, with commas between', sections, [...sectionNames])
		.option('--features', 'turn on rules, serving and adaptive cadence in every Harper')
		.option('--trace <file>', 'a history of changes, .tsv or .tsv.gz, for the cadence section to replay')
		.option('--root <folder>', 'keep the aged corpus here, and reuse it')
		.option('--chromium <path>', 'the browser of both renderers (default: found on PATH)')
		.option('--stock-renderer <folder>', 'a built @harperfast/prerender-browser, to compare our renderer with')
		.option('--real-pages <folder>', 'a folder of .html or .html.gz pages, for results, checks and serving')
		.option('--release <folder>', 'a built checkout of an earlier release, to compare batches and the month with')
		.option('--sites <names>', 'the real-framework sites to use, with commas between (default: all)')
		.option('--site-pages <count>', 'their pages in the month section, in all', wholeNumber(1, 100_000))
		.option('--days <count>', 'the days that it plays', wholeNumber(1, 366))
		.option('--sample <count>', 'pages of each site on which a constant cost is measured', wholeNumber(1, 10_000))
		.option('--out <folder>', 'where the chart and the profiles go', '.local/bench')
		.option('--profile', 'write a .cpuprofile of each thread for each section')
		.addOption(new Option('--json', 'print one JSON document').conflicts('markdown'))
		.option('--markdown', 'print the tables as Markdown')
		.parse();
	const flags = command.opts<Flags & Partial<Plan>>();
	const preset = PRESETS[flags.preset];
	const rows = flags.rows ?? preset.rows;
	const usualDue = Math.min(MAX_DUE, Math.max(MIN_DUE, Math.round((rows * preset.due) / preset.rows)));
	const plan = { ...preset, due: usualDue, ...flags };
	if (plan.due > plan.rows / 2) command.error(`error: --due ${plan.due} is more than half of the ${plan.rows} rows`);
	if (plan.features && plan.engine !== 'harper') command.error('error: --features needs --engine harper');
	return plan;
}

/** A count that a bar states for the production preset, in proportion to a smaller corpus. */
export function scaled(count: number, { due }: { due: number }): number {
	return Math.ceil(count * Math.min(1, due / PRESETS.production.due));
}

export function tenthOf({ rows, due, churn }: Plan): Pick<Plan, 'rows' | 'due' | 'churn'> {
	return { rows: Math.ceil(rows / 10), due: Math.ceil(due / 10), churn };
}
