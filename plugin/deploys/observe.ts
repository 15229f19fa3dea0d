/** What one render says of a deploy. The caller holds the row's key lock, and has not yet changed the stored page. */
import { isDeepStrictEqual } from 'node:util';
import { digestOf } from '../../protocol/content-digest.ts';
import { hashOfEndpoint } from '../../protocol/endpoints.ts';
import { hashText } from '../../protocol/hash.ts';
import type { InputRecord } from '../../protocol/inputs.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { loadRecords } from '../checks/input-records.ts';
import { codeOf, compareData, isOwnDocument, isShared, kindIdOf, namesOfCode, type Trial } from '../domain/kind.ts';
import type { PageHead } from '../domain/page.ts';
import type { JobOutcome } from '../domain/result.ts';
import type { Findings } from '../domain/ruling.ts';
import type { Context } from '../sync/context.ts';
import { placeOf } from './members.ts';
import { addFact, factsOf, isOpen, readTrial, routeOf, type Route } from './trials.ts';

/** A render whose data is as it was, and so whatever differs is the code's doing. */
interface Comparison {
	before: InputRecord;
	after: InputRecord;
	code: string;
	differs: boolean;
}

/** A render that came out the same in an open trial, and the kind that it became. */
interface Progress {
	id: string;
	kind: string;
}

/** These describe the shell, and are new with any deploy. */
const VALIDATORS = { etag: undefined, 'last-modified': undefined };

/** Resolves to the open trials that may now go on. */
export async function observe(
	context: Context,
	findings: Findings,
	result: RenderResult,
	outcome: JobOutcome,
): Promise<string[]> {
	const { key, row, page } = findings;
	if (!page?.kind || page.isDisplaced || outcome.outcome === 'unchanged') return [];
	const comparison = await compare(context, findings, result, outcome);
	const isBroken = !result.record && showsBreak(page, result, outcome);
	if (!comparison && !isBroken && row.requestedAt === undefined) return [];

	const route = await routeOf(context, page, true);
	const open = (await factsOf(context, route.end)).trials.filter(isOpen);
	const idOfCanary = ({ id }: Trial): string => `${id} ${placeOf(key)}`;
	const canaries = await context.store.canaries.read(open.map(idOfCanary));
	const drawnFor = open.filter((_, index) => canaries[index]?.state === 'pending');
	const { passedBy = [], kind } = page;

	let progress: Progress | undefined;
	if (isBroken) {
		// A page that was not drawn may have been removed, or have been failing before.
		const isNews = outcome.isPageFault && row.failingSince === undefined;
		const trials = [...(isNews ? open : drawnFor), ...(result.inputsUnchanged ? route.steps : [])];
		await fail(context, key, [...trials.map(({ id }) => id), ...(result.inputsUnchanged ? passedBy : [])]);
	} else if (comparison?.code === kind.code) {
		// A field that could have been noise may be what its check found changed.
		if (comparison.differs && result.changedInput === undefined) await fail(context, key, passedBy);
	} else if (comparison) {
		progress = await weighNewCode(context, key, page, route, comparison);
	}

	for (const trial of drawnFor) {
		const became = trial.id === progress?.id ? progress.kind : undefined;
		const { drawnAt } = canaries[open.indexOf(trial)]!;
		const canary = { key, drawnAt, state: became ? 'same' : 'void', kind: became } as const;
		await context.store.canaries.write([[idOfCanary(trial), canary]]);
	}
	// A trial whose code the origin no longer gives needs no more canaries.
	return progress ? [progress.id] : comparison ? [] : drawnFor.map(({ id }) => id);
}

async function compare(
	context: Context,
	{ page, render }: Findings,
	{ record: after, digests, partial = [] }: RenderResult,
	{ outcome }: JobOutcome,
): Promise<Comparison | undefined> {
	if (!after || outcome === 'failed') return undefined;
	const { inputs, kind, statusCode, headers } = page!;
	const [before] = await loadRecords(context, [inputs]);
	const data = before?.settings === after.settings && compareData(before, after, kind!.hasShell);
	if (!data || data === 'answers' || (render && !(digests && page!.digests))) return undefined;
	const isSame =
		data === 'same' &&
		render?.statusCode === statusCode &&
		digests!.shown === page!.digests!.shown &&
		isDeepStrictEqual({ ...render.headers, ...VALIDATORS }, { ...headers, ...VALIDATORS }) &&
		isDeepStrictEqual(partial.toSorted(), page!.partial?.toSorted() ?? []);
	return { before: before!, after, code: codeOf(after, kind!.hasShell), differs: !isSame };
}

/** An outage of the origin, or of an endpoint that the page used before, says nothing of its code. */
function showsBreak(page: PageHead, { endpoints, uncheckable }: RenderResult, job: JobOutcome): boolean {
	if (job.outcome !== 'failed') return job.outcome !== 'rendered' || uncheckable !== undefined;
	const failed = endpoints?.failed.map(({ endpoint }) => endpoint) ?? [];
	const isKnownData = (name: string): boolean =>
		!/\.m?js$/.test(name) && !!page.answered?.includes(hashOfEndpoint(name));
	return job.isPageFault === true && !(failed.length > 0 && failed.every(isKnownData));
}

async function weighNewCode(
	context: Context,
	key: string,
	page: PageHead,
	{ steps, end, isClosed }: Route,
	{ before, after, code, differs }: Comparison,
): Promise<Progress | undefined> {
	const taken = steps.slice(0, steps.findIndex((step) => step.code === code) + 1).map(({ id }) => id);
	if (taken.length > 0 && differs) return fail(context, key, taken);
	if (steps.at(-1)?.code === code) return undefined;
	const id = `${end} ${code}`;
	const kind = kindIdOf(key, after, code);
	const trial = await readTrial(context, id);
	if (!trial) {
		// Code that comes out differently for each page opens no trial.
		const isRepeated = context.memory.hosts.countSighting(hashText(id), hashText(key)) > 1;
		if (isClosed || !(differs || isRepeated)) return undefined;
		const { hasShell } = page.kind!;
		const [old, fresh] = [steps.at(-1)?.passed ?? before, after].map(({ inputs }) => namesOfCode(inputs, hasShell));
		const replaced = [old.find((name) => !fresh.includes(name)), fresh.find((name) => !old.includes(name))];
		// A validator speaks for one URL, and the shell will be given to other pages.
		const inputs = after.inputs
			.filter((input) => isShared(input, hasShell))
			.map((input) => (isOwnDocument(input) ? { ...input, etag: undefined, lastModified: undefined } : input));
		const newCode = { kind, structure: after.structure!, inputs };
		await addFact(context, id, {
			fact: 'seen',
			at: context.clock.now(),
			key,
			deploy: digestOf(replaced.join()),
			newCode,
		});
	}
	if (differs) return fail(context, key, [id]);
	if (trial?.passed && !trial.failed && !isClosed) {
		// The origin has come back to this code.
		await addFact(context, id, { ...trial.passed, at: context.clock.now() });
	}
	return isClosed || (trial && !isOpen(trial)) ? undefined : { id, kind };
}

async function fail(context: Context, key: string, ids: readonly string[]): Promise<undefined> {
	for (const id of ids) {
		const trial = await readTrial(context, id, true);
		if (!trial?.failed) await addFact(context, id, { fact: 'failed', at: context.clock.now(), key });
	}
}
