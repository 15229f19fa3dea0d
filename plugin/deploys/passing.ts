/** A page whose kind has passed its trials is checked against the new code, and takes that into its record unrendered. */
import { groupBy } from '../../protocol/batches.ts';
import type { InputRecord, JobCheck } from '../../protocol/inputs.ts';
import { loadRecords, saveRecord } from '../checks/input-records.ts';
import { hasCanaries, isOwnDocument, isShared } from '../domain/kind.ts';
import type { PageHead } from '../domain/page.ts';
import type { Context } from '../sync/context.ts';
import { isMember, joinKind, moveTo, needsIndexing } from './members.ts';
import { addFact, MAX_STEPS, routeOf, type PassedTrial } from './trials.ts';
import type { Holdings } from '../domain/standing.ts';

/** What an `unchanged` result with `passedBy` rests on. */
export interface Pass {
	steps: PassedTrial[];
	/** With the new code. */
	record: InputRecord;
}

async function stepsFor(context: Context, key: string, page: PageHead, isFresh: boolean): Promise<PassedTrial[]> {
	if (!isMember(page.kind, context.clock.now()) || !hasCanaries(context.options(), key)) return [];
	const { steps, end, isClosed } = await routeOf(context, page, isFresh);
	return isClosed || end === page.kind.id || (page.passedBy?.length ?? 0) + steps.length > MAX_STEPS ? [] : steps;
}

export async function newCodeFor(
	context: Context,
	{ key, row, page }: Holdings<PageHead>,
	record: InputRecord,
): Promise<JobCheck['newCode']> {
	const passed = (await stepsFor(context, key, page!, false)).at(-1)?.passed;
	// The change that the page is said to have may be one of this code.
	if (!passed || (row?.owesCheck && passed.at < row.changedAt!)) return undefined;
	return { id: passed.kind, inputs: changedCode(record, passed.inputs) };
}

/**
 * A shell that has stayed is left out, so that the page keeps its validators for it. Only the whole digest can tell,
 * since the hash in a bundle's name looks like noise.
 */
function changedCode({ inputs: own }: InputRecord, code: InputRecord['inputs']): InputRecord['inputs'] {
	const document = own.find(isOwnDocument);
	return code.filter((input) => !(document && isOwnDocument(input) && input.digest === document.digest));
}

function withCode(record: InputRecord, { structure, inputs: code }: PassedTrial['passed']): InputRecord {
	const fresh = changedCode(record, code);
	const kept = record.inputs.filter((input) => !isShared(input, fresh.some(isOwnDocument)));
	const inputs = [...fresh, ...kept].toSorted((one, other) => +isOwnDocument(other) - +isOwnDocument(one));
	return { ...record, structure, inputs };
}

/** Undefined if the trials no longer lead the page to that kind. */
export async function findPass(context: Context, key: string, page: PageHead, id: string): Promise<Pass | undefined> {
	const [record] = await loadRecords(context, [page.inputs]);
	// The thread that granted the job may have heard of the pass before this one.
	for (const isFresh of record ? [false, true] : []) {
		const steps = await stepsFor(context, key, page, isFresh);
		const count = steps.findIndex(({ passed }) => passed.kind === id) + 1;
		if (count > 0) return { steps: steps.slice(0, count), record: withCode(record!, steps[count - 1].passed) };
	}
	return undefined;
}

/** What a check that found no change does to the page's kind and record. The caller holds the row's key lock. */
export async function kindAfterCheck(
	context: Context,
	key: string,
	page: PageHead,
	pass: Pass | undefined,
): Promise<Partial<PageHead>> {
	if (!pass) {
		const mayJoin =
			page.digests && needsIndexing(page.kind, context.clock.now()) && hasCanaries(context.options(), key);
		const [record] = mayJoin ? await loadRecords(context, [page.inputs]) : [];
		return record ? { kind: await joinKind(context, key, record, page.kind) } : {};
	}
	const { steps, record } = pass;
	const { code, passed } = steps.at(-1)!;
	return {
		inputs: await saveRecord(context, key, record),
		kind: await moveTo(context, key, page.kind, { id: passed.kind, code, hasShell: page.kind!.hasShell }),
		passedBy: [...(page.passedBy ?? []), ...steps.map(({ id }) => id)],
	};
}

export async function countSavedRenders(context: Context, passes: readonly Pass[]): Promise<void> {
	const byTrial = groupBy(passes, ({ steps }) => steps.at(-1)!.id);
	const name = `saved ${context.node}`;
	await context.writer.underLocks([...byTrial.keys()], async (id) => {
		const [last] = await context.store.trialFacts.read([`${id} ${name}`]);
		const renders = (last?.fact === 'saved' ? last.renders : 0) + byTrial.get(id)!.length;
		await addFact(context, id, { fact: 'saved', renders }, name);
	});
}
