import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PACKAGE_DIRECTORY } from '../../../cli/package-directory.ts';
import { groupBy } from '../../../protocol/batches.ts';
import { check } from '../inside/measuring.ts';

export interface RealSite {
	name: string;
	/** An item's URL is this, a slash and its id. */
	items: string;
	reads?: string[];
	hasAnalytics: boolean;
	animated: boolean;
}

export interface SitePage {
	site: string;
	id: number;
	url: string;
}

export function pagesOf({ name, items }: RealSite, ids: readonly number[]): SitePage[] {
	return ids.map((id) => ({ site: name, id, url: `${items}/${id}` }));
}

/** The sites of test/corpus, in a process of their own so that they count as nobody's CPU. */
export class RealSites {
	list: RealSite[] = [];
	readonly #control: string;

	/** Installs and builds what is missing. */
	static async during<Result>(
		names: string | undefined,
		size: number,
		work: (sites: RealSites) => Promise<Result>,
	): Promise<Result> {
		const flags = ['--serve', '--size', String(size), ...(names ? ['--site', names] : [])];
		const child: ChildProcess = fork(join(PACKAGE_DIRECTORY, 'test/corpus/main.js'), flags, {
			stdio: ['ignore', 2, 2, 'ipc'],
		});
		try {
			const [control] = await Promise.race([once(child, 'message'), once(child, 'exit')]);
			check(typeof control === 'string', 'the sites did not start');
			const sites = new RealSites(control);
			const described = await sites.call<Omit<RealSite, 'name'>>('describe');
			sites.list = Object.entries(described).map(([name, site]) => ({ name, ...site }));
			return await work(sites);
		} finally {
			child.kill();
		}
	}

	private constructor(control: string) {
		this.#control = control;
	}

	/** A command of test/corpus/server/control.js. The answer is by site. */
	async call<Answer>(command: string, input: object = {}): Promise<Record<string, Answer>> {
		const answer = await fetch(`${this.#control}/${command}`, { method: 'POST', body: JSON.stringify(input) });
		if (!answer.ok) throw new Error(`The sites refused ${command}: ${await answer.text()}`);
		return (await answer.json()) as Record<string, Answer>;
	}

	async change(field: string, pages: readonly SitePage[]): Promise<void> {
		for (const [site, some] of groupBy(pages, (page) => page.site)) {
			await this.call('change', { site, field, ids: some.map(({ id }) => id) });
		}
	}

	/** The texts that a whole and current copy of each page has, by its URL. */
	async factsOf(pages: readonly SitePage[]): Promise<Map<string, string[]>> {
		const facts = new Map<string, string[]>();
		for (const [site, some] of groupBy(pages, (page) => page.site)) {
			const answer = await this.call<string[][]>('facts', { site, ids: some.map(({ id }) => id) });
			for (const [index, { url }] of some.entries()) facts.set(url, answer[site][index]);
		}
		return facts;
	}

	/** To any of the sites' origins, so far. */
	async countRequests(): Promise<number> {
		const counts = Object.values(await this.call<Record<string, number>>('counts'));
		return counts.flatMap((byOrigin) => Object.values(byOrigin)).reduce((sum, count) => sum + count);
	}
}
