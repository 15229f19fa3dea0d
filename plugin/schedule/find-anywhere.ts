/** Finds a page's rows from any spelling of its URL. This comes before routing, because each spelling has its own owner. */
import { pageProblem, type PageKey } from '../../protocol/cache-key.ts';
import type { PageRequest } from '../../protocol/page-request.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import type { Found } from '../../protocol/schedule.ts';
import { defineCommand, runOn, type LocalNode } from '../cluster/commands.ts';
import { normalFormOf } from '../domain/rules.ts';
import { findAllRows, findNearMiss, findRow } from './find.ts';

const FIND = defineCommand({ name: 'find', run: find });

/** Only among the rows that this node stores. */
export async function find({ context }: LocalNode, url: string): Promise<Found> {
	const rows = await findAllRows(context, url);
	return { rows, didYouMean: rows.length > 0 ? undefined : await findNearMiss(context, url) };
}

/** Reads the exact spelling first, which so costs no lookup, and after a 400 or 404 the row of another. */
export async function readAnySpelling<Result>(
	local: LocalNode,
	asked: PageRequest,
	read: (page: PageRequest) => Promise<Result>,
): Promise<Result> {
	try {
		return await read(asked);
	} catch (error) {
		if (!isMiss(error)) throw error;
		const { rows, hint } = await resolveSpelling(local, asked);
		if (rows.length === 0) throw withHint(error, hint);
		return read(rows[0]);
	}
}

/** The best row of each device that is meant or, if there is none, a hint at the row that probably was. */
export async function resolveSpelling(
	local: LocalNode,
	{ url, deviceType }: PageRequest,
): Promise<{ rows: PageKey[]; hint?: string }> {
	const { rows, didYouMean } = await findAnywhere(local, url);
	if (rows.length === 0) return { rows, hint: didYouMean && `did you mean ${quote(didYouMean)}?` };
	if (pageProblem(url, '') !== undefined) return { rows: [], hint: `did you mean ${quote(rows[0].url)}?` };

	const ranked = [url, normalFormOf(local.context.options(), url)]
		.flatMap((spelling) => rows.filter((row) => row.url === spelling))
		.concat(rows);
	const bestOf = (devices: readonly string[]): PageKey[] =>
		devices.flatMap((device) => ranked.find((row) => row.deviceType === device) ?? []);
	const meant = bestOf(deviceType === undefined ? local.context.options().deviceTypes : [deviceType]);
	if (meant.length > 0) return { rows: meant };
	if (deviceType === undefined) return { rows: bestOf([...new Set(ranked.map((row) => row.deviceType))]) };
	return { rows: [], hint: `did you mean the device ${quote(ranked[0].deviceType)}?` };
}

/** As `findRow`, also where this node does not store every row. */
export async function findRowAnywhere(local: LocalNode, page: PageKey): Promise<PageKey | undefined> {
	const row = await findRow(local.context, page);
	return row ?? (local.context.options().replicas === null ? undefined : (await resolveSpelling(local, page)).rows[0]);
}

export function withHint(error: unknown, hint: string | undefined): unknown {
	return hint !== undefined && isMiss(error) ? new HttpError(error.status, `${error.message}; ${hint}`) : error;
}

function isMiss(error: unknown): error is HttpError {
	return error instanceof HttpError && (error.status === 400 || error.status === 404);
}

/** Where no node stores every row, each is asked. One that cannot answer adds nothing. */
async function findAnywhere(local: LocalNode, url: string): Promise<Found> {
	const { memory, node, options } = local.context;
	const owners = options().replicas === null ? [] : (memory.cluster.view?.owners ?? []);
	const ask = (peer: string): Promise<Found> => runOn(local, peer, FIND, url).catch(() => ({ rows: [] }));
	const answers = await Promise.all([find(local, url), ...owners.filter((owner) => owner !== node).map(ask)]);
	return {
		rows: answers.flatMap(({ rows }) => rows),
		didYouMean: answers.find(({ didYouMean }) => didYouMean !== undefined)?.didYouMean,
	};
}
