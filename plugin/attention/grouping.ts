/** Gathers pages by cause, in bounded memory. */
import type { Concern, ConcernedPage } from '../../protocol/attention.ts';
import type { Options } from '../../protocol/options.ts';
import { pathAndQueryOf } from '../../protocol/patterns.ts';
import { ruleFor } from '../domain/rules.ts';

export type Cause = Pick<Concern, 'kind' | 'cause' | 'detail'>;

export interface Group extends Omit<Concern, 'rules'> {
	/** Those of the rules that its pages have. Only a page's first rule counts, so a remedy has to go there. */
	matches: string[];
	/** What the paths of its other pages start with. */
	start?: string;
}

export interface Groups {
	groups: Group[];
	isWhole: boolean;
}

const MAX_GROUPS = 1000;
const MAX_LISTED_PER_KIND = 25;
const MAX_EXAMPLES = 10;
const MAX_MATCHES = 5;

export class Grouping {
	isWhole = true;
	readonly #groups = new Map<string, Group>();

	add(cause: Cause, page: ConcernedPage, options: Options): void {
		const match = ruleFor(options, page.url)?.match;
		const start = match === undefined ? pathOf(page.url) : undefined;
		this.merge({ ...cause, pages: 1, hits: page.hits, examples: [page], matches: match ? [match] : [], start });
	}

	merge(added: Group): void {
		const name = `${added.kind} ${added.cause} ${added.detail}`;
		const group = this.#groups.get(name);
		if (!group) {
			if (this.#groups.size < MAX_GROUPS) this.#groups.set(name, { ...added });
			else this.isWhole = false;
			return;
		}
		group.pages += added.pages;
		group.hits += added.hits;
		group.examples = [...group.examples, ...added.examples].toSorted(mostHitsFirst).slice(0, MAX_EXAMPLES);
		group.matches = [...new Set([...group.matches, ...added.matches])].slice(0, MAX_MATCHES);
		group.start = group.start && added.start ? commonStart(group.start, added.start) : (group.start ?? added.start);
	}

	read(): Groups {
		const listed = new Map<string, number>();
		const groups = [...this.#groups.values()]
			.toSorted((one, other) => mostHitsFirst(one, other) || other.pages - one.pages)
			.filter(({ kind }) => listed.set(kind, (listed.get(kind) ?? 0) + 1).get(kind)! <= MAX_LISTED_PER_KIND);
		return { groups, isWhole: this.isWhole && groups.length === this.#groups.size };
	}
}

/** The `match` of each rule that it takes to cover the group. */
export function matchesOf({ matches, start }: Group): string[] {
	return start === undefined ? matches : [...matches, `${start}*`];
}

export function mostHitsFirst(one: { hits: number }, other: { hits: number }): number {
	return other.hits - one.hits;
}

export function pathOf(url: string): string {
	return pathAndQueryOf(url).split('?')[0] || '/';
}

/** Two paths that differ share only whole folders. */
export function commonStart(one: string, other: string): string {
	if (one === other) return one;
	let length = 0;
	while (length < one.length && one[length] === other[length]) length++;
	return one.slice(0, one.lastIndexOf('/', length - 1) + 1);
}
