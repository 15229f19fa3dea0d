import { DomUtils, parseDocument } from 'htmlparser2';
import { MINUTE_MS } from '../../../protocol/limits.ts';
import { batchesOf } from '../../../protocol/batches.ts';
import { repeat, until } from '../inside/measuring.ts';
import type { JobLine, WorkerProcess } from '../rendering/workers.ts';
import type { RealSites, SitePage } from './real-sites.ts';
import type { ServedNode } from './served-node.ts';

const POLL_MS = 200;
const ROWS_AT_ONCE = 1000;

/** CPU milliseconds, and counts. */
export interface Cost {
	worker: number;
	browser: number;
	harper: number;
	requests: number;
	/** Failed ones too. */
	renders: number;
}

export interface Pass {
	cost: Cost;
	jobs: JobLine[];
}

export const cpuOf = ({ worker, browser, harper }: Cost): number => worker + browser + harper;

/** The sum of costs, each times its weight. */
export function sumOf(costs: readonly Cost[], weights: readonly number[] = costs.map(() => 1)): Cost {
	const sum = (field: keyof Cost): number =>
		costs.reduce((total, cost, index) => total + cost[field] * weights[index], 0);
	return {
		worker: sum('worker'),
		browser: sum('browser'),
		harper: sum('harper'),
		requests: sum('requests'),
		renders: sum('renders'),
	};
}

export const hasFacts = (text: string, facts: readonly string[]): boolean => facts.every((fact) => text.includes(fact));

/** One node and its worker, which look at pages of the real-framework sites. */
export class SitePasses {
	readonly sites: RealSites;
	readonly #node: ServedNode;
	readonly #worker: WorkerProcess;

	constructor(sites: RealSites, node: ServedNode, worker: WorkerProcess) {
		this.sites = sites;
		this.#node = node;
		this.#worker = worker;
	}

	/** Makes the pages due, so that each is checked or rendered as the node sees fit. */
	look(pages: readonly SitePage[]): Promise<Pass> {
		const nextRenderTime = Date.now();
		const rows = pages.map(({ url }) => ({ url, interval: '30d', nextRenderTime }));
		return this.#pass(pages, async () => {
			for (const batch of batchesOf(rows, ROWS_AT_ONCE)) await this.#node.client.schedule(batch);
		});
	}

	renderInFull(pages: readonly SitePage[]): Promise<Pass> {
		return this.#pass(pages, () => repeat(pages.length, (index) => this.#node.client.renderNow(pages[index])));
	}

	/** Without scripts and styles. It is empty if no page is stored. */
	async storedText({ url }: Pick<SitePage, 'url'>): Promise<string> {
		const document = parseDocument((await (await this.#node.client.page({ url }))?.text()) ?? '');
		for (const element of DomUtils.findAll(({ name }) => name === 'script' || name === 'style', document.children))
			DomUtils.removeElement(element);
		return DomUtils.textContent(document);
	}

	/** What the node made of the page's last job. */
	async explain({ url }: SitePage): Promise<string> {
		const { state, lastOutcome, lastError } = await this.#node.client.explain({ url });
		return [state, lastOutcome, lastError].filter(Boolean).join(', ');
	}

	/** How many of these pages are not stored whole and current. */
	async countWrong(pages: readonly SitePage[]): Promise<number> {
		const facts = await this.sites.factsOf(pages);
		const texts = await repeat(pages.length, (index) => this.storedText(pages[index]));
		return pages.filter(({ url }, index) => !hasFacts(texts[index], facts.get(url)!)).length;
	}

	async #pass(pages: readonly SitePage[], makeDue: () => Promise<unknown>): Promise<Pass> {
		const before = await this.#used();
		await makeDue();
		for (let left = await this.#countLeft(pages); left > 0;) {
			const leftBefore = left;
			await until(
				'the next page',
				async () => (left = await this.#countLeft(pages)) < leftBefore,
				POLL_MS,
				5 * MINUTE_MS,
			);
		}
		const jobs = this.#worker.jobs?.splice(0).filter(({ outcome }) => outcome !== 'released');
		const renders = jobs?.filter(({ outcome }) => outcome !== 'unchanged').length ?? pages.length;
		return { cost: { ...sumOf([await this.#used(), before], [1, -1]), renders }, jobs: jobs ?? [] };
	}

	/** The node is asked only once the worker has named every page, since each answer counts as Harper's CPU. */
	async #countLeft(pages: readonly SitePage[]): Promise<number> {
		const ended = this.#worker.jobs?.flatMap(({ url, outcome }) => (outcome === 'released' ? [] : url));
		const seen = new Set(ended);
		const unseen = ended ? pages.filter(({ url }) => !seen.has(url)).length : 0;
		if (unseen > 0) return pages.length + unseen;
		const { due, leased } = await this.#node.client.status();
		return due + leased;
	}

	async #used(): Promise<Cost> {
		const [all, worker] = [this.#worker.cpuMs(), this.#worker.ownCpuMs()];
		return {
			worker,
			browser: all - worker,
			harper: this.#node.cpuMs(),
			requests: await this.sites.countRequests(),
			renders: 0,
		};
	}
}
