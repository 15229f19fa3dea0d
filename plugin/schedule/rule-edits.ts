import { isDeepStrictEqual } from 'node:util';
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { Rule } from '../../protocol/rules.ts';
import { isSameList } from '../domain/ownership.ts';
import { editedPatterns, followRuleEdit, type RuleEdit } from '../domain/rule-edit.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { walkRows } from '../sync/walk-rows.ts';

interface Progress {
	/** Reading a row costs far less than writing it, so a first walk moves only the rows that will be due `soon`. */
	stage: 'soon' | 'rest' | 'applied';
	after: string;
	/** The progress of a walk is void under any other owners. */
	owners: string[];
}

const IDLE_MS = 100;
/** Longer than both walks take over the largest table. */
const SOON_MS = 10 * MINUTE_MS;
/** Each thread reads the options file for itself, and has an edit within this long. */
const SPREAD_MS = 250;
/** Of a run of edits that each cut a walk short, the first and the latest are remembered. */
const MAX_EARLIER = 4;

const NO_EDIT: RuleEdit = { rules: [], earlier: [], editedAt: -Infinity };
const APPLIED: Progress = { stage: 'applied', after: '', owners: [] };

/** The last edit that this node has seen, and how far its rows have followed it. */
export async function readRuleEdit({ store, node }: Context): Promise<{ edit: RuleEdit; progress: Progress }> {
	const saved = await store.checkpoints.read(checkpointName(node, ''));
	return {
		edit: (saved.get(checkpointName(node, 'edit')) as RuleEdit | undefined) ?? NO_EDIT,
		progress: (saved.get(checkpointName(node, 'progress')) as Progress | undefined) ?? APPLIED,
	};
}

/** Brings this node's rows and memory in line with an edit of `rules`, also one that was made while it was stopped. */
export class RuleEdits {
	readonly #context: Context;
	readonly #resync: () => void;
	/** The options' own list, when it was last compared. Undefined until the checkpoints have been read. */
	#seen: readonly Rule[] | undefined;
	#edit = NO_EDIT;
	#progress = APPLIED;
	#resyncAt = Infinity;

	/** `resync` has the next sweep compare all of memory with the table. */
	constructor(context: Context, resync: () => void) {
		this.#context = context;
		this.#resync = resync;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const { options, clock, memory } = this.#context;
		const { rules } = options();
		if (!this.#seen) ({ edit: this.#edit, progress: this.#progress } = await readRuleEdit(this.#context));
		if (rules !== this.#seen) await this.#noteEdit(rules.map(partForRows));
		this.#seen = rules;
		// Until every thread has the edit, one of them could still write a row under the old rules behind the walk.
		if (this.#resyncAt !== Infinity) {
			if (clock.monotonic() < this.#resyncAt) return IDLE_MS;
			this.#resyncAt = Infinity;
			this.#resync();
		}
		if (!memory.cluster.isOwner || this.#isApplied()) return IDLE_MS;
		await this.#step();
		return 0;
	}

	/** Rows that come from another node soon after the edit may not have been walked there. */
	#isApplied(): boolean {
		const { stage, owners } = this.#progress;
		const isRecent = this.#context.clock.now() - this.#edit.editedAt < SOON_MS;
		return stage === 'applied' && (!isRecent || isSameList(owners, ownersOf(this.#context)));
	}

	async #noteEdit(rules: Rule[]): Promise<void> {
		const { clock, store, node } = this.#context;
		if (isDeepStrictEqual(rules, this.#edit.rules)) return;
		const earlier = [...(this.#progress.stage === 'applied' ? [] : this.#edit.earlier), this.#edit.rules];
		if (earlier.length > MAX_EARLIER) earlier.splice(1, 1);
		const edit = { rules, earlier, editedAt: clock.now() };
		const progress: Progress = { stage: 'soon', after: '', owners: ownersOf(this.#context) };
		await store.checkpoints.write(
			new Map<string, object>([
				[checkpointName(node, 'edit'), edit],
				[checkpointName(node, 'progress'), progress],
			]),
		);
		[this.#edit, this.#progress] = [edit, progress];
		this.#resyncAt = clock.monotonic() + SPREAD_MS;
	}

	async #step(): Promise<void> {
		const context = this.#context;
		const owners = ownersOf(context);
		const { stage, after } = isSameList(this.#progress.owners, owners)
			? this.#progress
			: { stage: 'soon' as const, after: '' };
		const dueBy = stage === 'soon' ? context.clock.now() + SOON_MS : Infinity;
		const { next } = await walkRows(context, editedPatterns(this.#edit), after, (key, stored) => {
			const row = followRuleEdit(key, stored, this.#edit, context.options(), context.clock.now());
			return row && row.nextRenderTime <= dueBy ? row : undefined;
		});
		const nextStage = stage === 'soon' ? 'rest' : 'applied';
		const progress: Progress = { stage: next === null ? nextStage : stage, after: next ?? '', owners };
		await context.store.checkpoints.write(new Map([[checkpointName(context.node, 'progress'), progress]]));
		this.#progress = progress;
	}
}

function checkpointName(node: string, part: 'edit' | 'progress' | ''): string {
	return `rules ${node} ${part}`;
}

/** The fields that rows and memory depend on, as they come back from JSON. */
function partForRows({ match, interval, exclude, keepQuery }: Rule): Rule {
	return JSON.parse(JSON.stringify({ match, interval, exclude, keepQuery })) as Rule;
}
