import { RowSender, type RowLocations } from './row-sender.ts';
import type { Finding, ListedRow } from './finding.ts';
import { MAX_PAGES_PER_IMPORT, MAX_SITEMAP_INTERVAL_MS, MIN_SITEMAP_INTERVAL_MS } from './limits.ts';
import { prune, type Listing } from './prune.ts';
import { emptyReport, fail, reject, warn } from './report.ts';
import type { ImportReport } from '../protocol/sitemaps.ts';
import { FingerprintSets } from './fingerprint-sets.ts';
import type { Scheduled } from '../protocol/schedule.ts';
import type { Target } from './target.ts';
import type { Step, Walk } from './walk.ts';

/** The sets in `FingerprintSets`. Each source has one for the pages that it lists, and its negative for its rejected URLs. */
const URLS = 0;
const PAGES = 1;
const FIRST_SOURCE = 2;
const MAX_SKIP_REASONS = 20;

export interface ImportRules {
	/** The cadence of a page that states none. */
	interval?: number;
	/** Give every page `interval`, whatever it states. */
	isIntervalForced?: boolean;
	/** The site wrote this source, not the operator, so its rows may set only what a sitemap can. */
	isSitemap?: boolean;
	/** Called once for each distinct page. */
	onPage?(row: ListedRow): void;
	/** Awaited between steps, so that an import inside the server leaves time for requests. */
	pace?(): Promise<void>;
}

/** Schedules what sources list. The first entry for a page counts, and later ones only record that they list it. */
export class Importer {
	readonly report: ImportReport = emptyReport();
	readonly #target: Target;
	readonly #rules: ImportRules;
	readonly #seen = new FingerprintSets();
	readonly #listings = new Map<string | undefined, { set: number; created: number }>();
	/** Of the source being read, by reason. */
	readonly #skips = new Map<string, number>();
	#pages = 0;
	#isGarbled = false;

	constructor(target: Target, rules: ImportRules) {
		this.#target = target;
		this.#rules = rules;
	}

	/** Rows remember `name`, so that a prune can find them. Throws only if the target fails. */
	async read(walk: Walk, name: string | undefined): Promise<void> {
		const { report } = this;
		const listing = this.#listings.get(name) ?? { set: FIRST_SOURCE + this.#listings.size, created: 0 };
		this.#listings.set(name, listing);
		const send = (rows: ListedRow[]): Promise<Scheduled> => this.#target.schedule(rows, name);
		const fresh = new RowSender(send, (outcome, locations) => {
			listing.created += outcome.created;
			this.#count(outcome, locations);
		});
		const repeated = new RowSender(send, () => undefined);
		for await (const step of walk.steps()) {
			for (const finding of step.findings) {
				if (finding.kind !== 'page') {
					this.#note(finding, step.file, listing.set);
					continue;
				}
				const row = this.#applyRules(finding.row, step);
				const { url, deviceType } = row;
				const key = keyOf(url, deviceType);
				if (!this.#seen.add(listing.set, key)) continue;
				if (this.#seen.add(PAGES, key)) {
					fresh.add(row, step.file, finding.line);
					this.#rules.onPage?.(row);
				} else if (name !== undefined && row.state === undefined) {
					repeated.add({ url, deviceType }, step.file, finding.line);
				}
				if (this.#seen.add(URLS, url)) report.found++;
				this.#pages++;
			}
			if (step.failure) fail(report, { source: step.file, ...step.failure });
			if (this.#pages > MAX_PAGES_PER_IMPORT) {
				fail(report, { source: step.file, reason: `takes the import past the limit of ${MAX_PAGES_PER_IMPORT} pages` });
				break;
			}
			await fresh.sendFull();
			await repeated.sendFull();
			await this.#rules.pace?.();
		}
		this.#warnOfSkips(walk.label);
		await fresh.finish();
		await repeated.finish();
	}

	/** To be called after every source has been read, since a page may have moved from one to another. */
	async prune(isForced: boolean): Promise<void> {
		if (this.report.partial || this.#isGarbled) {
			const what = this.report.partial ? 'a file was not read to its end' : 'an entry could not be read';
			this.report.pruneRefused = `${what}, so it may list more pages`;
			return;
		}
		const seen = this.#seen;
		const listings: Listing[] = [];
		for (const [name, { set, created }] of this.#listings) {
			if (name === undefined) continue;
			listings.push({
				name,
				created,
				lists: ({ url, deviceType }) =>
					seen.has(set, url) || seen.has(-set, url) || seen.has(set, keyOf(url, deviceType)),
			});
		}
		Object.assign(this.report, await prune(listings, this.#target, isForced));
	}

	#applyRules(listed: ListedRow, { isChild }: Step): ListedRow {
		const { interval, isIntervalForced, isSitemap } = this.#rules;
		const row = isChild || isSitemap ? asSitemapRow(listed) : listed;
		if (row.state === undefined && (isIntervalForced || row.interval === undefined)) row.interval = interval;
		return row;
	}

	#note(finding: Finding, source: string, set: number): void {
		const { line } = finding;
		if (finding.kind === 'warning') warn(this.report, { source, line, reason: finding.reason });
		if (finding.kind === 'rejection') {
			reject(this.report, { source, line, reason: finding.reason });
			this.#isGarbled ||= finding.isGarbled === true;
		} else if (finding.kind === 'skip') {
			const reason = this.#skips.has(finding.reason) || this.#skips.size < MAX_SKIP_REASONS ? finding.reason : 'others';
			this.#skips.set(reason, (this.#skips.get(reason) ?? 0) + 1);
			this.report.skipped = (this.report.skipped ?? 0) + 1;
		} else return;
		// A bad cell is no reason to prune its page.
		if (finding.url !== undefined) this.#seen.add(-set, finding.url);
	}

	#warnOfSkips(source: string): void {
		const counts = [...this.#skips].map(([reason, count]) => `${reason} (${count})`);
		if (counts.length > 0) warn(this.report, { source, reason: `skipped what is no page: ${counts.join(', ')}` });
		this.#skips.clear();
	}

	#count({ created, updated, unchanged, excluded, rejected }: Scheduled, { files, lines }: RowLocations): void {
		const { report } = this;
		report.created += created;
		report.updated += updated;
		report.unchanged += unchanged;
		if (excluded) report.excluded = (report.excluded ?? 0) + excluded;
		for (const { index, reason } of rejected) reject(report, { source: files[index], line: lines[index], reason });
	}
}

function keyOf(url: string, deviceType: string | undefined): string {
	return deviceType === undefined ? url : `${url}\n${deviceType}`;
}

/** Keeps only the fields that a sitemap has, whatever the format of the site's file. */
function asSitemapRow({ url, interval, lastModified }: ListedRow): ListedRow {
	const bounded = interval && Math.min(MAX_SITEMAP_INTERVAL_MS, Math.max(MIN_SITEMAP_INTERVAL_MS, interval));
	return { url, interval: bounded, lastModified, fromSitemap: true };
}
