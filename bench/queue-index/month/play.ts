/** Plays days against a real node: the day's changes, and then one look at every page. */
import { groupBy } from '../../../protocol/batches.ts';
import { repeat } from '../inside/measuring.ts';
import type { SitePage } from '../sites/real-sites.ts';
import { hasFacts, type Pass, type SitePasses } from '../sites/site-passes.ts';
import type { Day } from './calendar.ts';

export interface PlayedDay extends Pass {
	day: Day;
	/** By each page's place: whether what it shows has changed, and whether its copy was out of date before and after its look. */
	hasChanged: boolean[];
	staleBefore: boolean[];
	staleAfter: boolean[];
	/** What is known of the first page that was still out of date. */
	firstMiss?: string;
}

const MAX_QUOTED = 600;

export class Player {
	readonly #passes: SitePasses;
	readonly #pages: readonly SitePage[];
	/** Of the stored pages, by URL. */
	readonly #texts = new Map<string, string>();
	#facts = new Map<string, string[]>();

	/** The first render of each page is no part of any day. */
	static async start(passes: SitePasses, pages: readonly SitePage[]): Promise<Player> {
		const player = new Player(passes, pages);
		await player.play({ isSale: false, changes: new Map() });
		return player;
	}

	private constructor(passes: SitePasses, pages: readonly SitePage[]) {
		this.#passes = passes;
		this.#pages = pages;
	}

	async play(day: Day): Promise<PlayedDay> {
		const { sites } = this.#passes;
		for (const [field, changes] of groupBy([...day.changes], ([, field]) => field)) {
			await sites.change(
				field,
				changes.map(([page]) => this.#pages[page]),
			);
		}
		if (day.deploy) await sites.call('deploy', { changes: day.deploy });
		const yesterday = this.#facts;
		this.#facts = await sites.factsOf(this.#pages);
		const hasChanged = this.#pages.map(({ url }) => String(yesterday.get(url)) !== String(this.#facts.get(url)));
		const staleBefore = this.#pages.map((page) => this.#isStale(page));
		const pass = await this.#passes.look(this.#pages);
		const unchanged = new Set(this.#pages.map(({ url }) => url));
		for (const { url, outcome } of pass.jobs) if (outcome !== 'unchanged') unchanged.delete(url);
		for (const page of this.#pages) {
			const mayDiffer = pass.jobs.length === 0 || !unchanged.has(page.url);
			if (mayDiffer) this.#texts.set(page.url, await this.#passes.storedText(page));
		}
		const staleAfter = this.#pages.map((page) => this.#isStale(page));
		const missed: SitePage | undefined = this.#pages[staleAfter.indexOf(true)];
		const firstMiss = missed && (await this.#describeMiss(missed, pass));
		return { ...pass, day, hasChanged, staleBefore, staleAfter, firstMiss };
	}

	async #describeMiss(page: SitePage, { jobs }: Pass): Promise<string> {
		const text = await this.#passes.storedText(page);
		const lacking = this.#facts.get(page.url)!.filter((fact) => !text.includes(fact));
		const outcomes = jobs.filter(({ url }) => url === page.url).map(({ outcome }) => outcome);
		return `${page.site} ${page.id} lacks ${JSON.stringify(lacking)}, and reads ${JSON.stringify(text.replace(/\s+/g, ' ').slice(0, MAX_QUOTED))}. The worker said: ${outcomes.join(', ')}. The node says: ${await this.#passes.explain(page)}`;
	}

	/** Changes every other page of the sample, and counts those on which the sites' data and a full render then disagree. */
	async countMisjudged(sample: readonly SitePage[]): Promise<number> {
		await this.#passes.sites.change(
			'description',
			sample.filter((_, index) => index % 2 === 0),
		);
		this.#facts = await this.#passes.sites.factsOf(this.#pages);
		await this.#passes.renderInFull(sample);
		const rendered = await repeat(sample.length, (index) => this.#passes.storedText(sample[index]));
		return sample.filter(
			(page, index) => this.#isStale(page) === haveSameLetters(rendered[index], this.#texts.get(page.url)!),
		).length;
	}

	#isStale({ url }: SitePage): boolean {
		return !hasFacts(this.#texts.get(url) ?? '', this.#facts.get(url)!);
	}
}

/** A carousel's slides may be in any order. */
function haveSameLetters(one: string, other: string): boolean {
	return [...one].toSorted().join('') === [...other].toSorted().join('');
}
