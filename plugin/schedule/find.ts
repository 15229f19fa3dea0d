/** Finds a page's rows from any spelling of its URL. This comes before routing, because each spelling has its own owner. */
import { pageProblem, splitCacheKey, toCacheKey, type PageKey } from '../../protocol/cache-key.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import { hashOfNormalUrl, normalUrl } from '../../protocol/normal-url.ts';
import type { PageRequest } from '../../protocol/page-request.ts';
import type { Found } from '../../protocol/schedule.ts';
import { wasTracking } from '../../protocol/tracking-parameters.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import { normalFormOf, ruleFor } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';

type Tables = Pick<Context, 'store' | 'options'>;

/** Twice as many as `deviceTypes` can list. */
const MAX_DEVICES = 32;
const FIND = defineCommand({ name: 'find', run: find });

/** The row with exactly this spelling, or else that of its normal form, or else one with another spelling of that. */
export async function findRow(context: Tables, { url, deviceType }: PageKey): Promise<PageKey | undefined> {
	const normal = normalFormOf(context.options(), url);
	if (normal === undefined) return undefined;
	const forms = storedFormsOf(context, url, normal);
	const urls = [...new Set([url, ...forms])].filter((spelling) => pageProblem(spelling, deviceType) === undefined);
	const rows = await context.store.schedule.read(urls.map((spelling) => toCacheKey(spelling, deviceType)));
	const found = urls.find((spelling, index) => rows[index] !== undefined && hasForm(context, spelling, normal));
	if (found !== undefined) return { url: found, deviceType };
	return (await otherSpellings(context, forms)).find((page) => page.deviceType === deviceType);
}

/** The recurring rows of every spelling, on every device. */
export async function findAllRows(context: Context, url: string): Promise<PageKey[]> {
	const normal = normalFormOf(context.options(), url);
	if (normal === undefined) return [];
	const forms = storedFormsOf(context, url, normal);
	const urls = [...new Set([url, ...forms])].filter((spelling) => hasForm(context, spelling, normal));
	const byKey = await Promise.all(urls.map((spelling) => rowsOfUrl(context, spelling)));
	return [...byKey.flat(), ...(await otherSpellings(context, forms)).filter((page) => !urls.includes(page.url))];
}

/**
 * Among the rows that this node stores. If there is none, `didYouMean` is of a row that differs only as typed URLs often
 * do: in its scheme, `www.`, last slash, case or query.
 */
export async function find(context: Context, url: string): Promise<Found> {
	const rows = await findAllRows(context, url);
	for (const variant of rows.length > 0 ? [] : variantsOf(url)) {
		const [row] = await findAllRows(context, variant);
		if (row) return { rows, didYouMean: row.url };
	}
	return { rows };
}

/** Reads the exact spelling first, which so costs no lookup, and after a 400 or 404 the row of another. */
export async function readAnySpelling<Result>(
	context: Context,
	asked: PageRequest,
	read: (page: PageRequest) => Promise<Result>,
): Promise<Result> {
	try {
		return await read(asked);
	} catch (error) {
		if (!isMiss(error)) throw error;
		const { rows, hint } = await resolveSpelling(context, asked);
		if (rows.length === 0) throw withHint(error, hint);
		return read(rows[0]);
	}
}

/** The best row of each device that is meant or, if there is none, a hint at the row that probably was. */
export async function resolveSpelling(
	context: Context,
	{ url, deviceType }: PageRequest,
): Promise<{ rows: PageKey[]; hint?: string }> {
	const { rows, didYouMean } = await findAnywhere(context, url);
	if (rows.length === 0) return { rows, hint: didYouMean && `did you mean ${quote(didYouMean)}?` };
	if (pageProblem(url, '') !== undefined) return { rows: [], hint: `did you mean ${quote(rows[0].url)}?` };

	const ranked = [url, normalFormOf(context.options(), url)]
		.flatMap((spelling) => rows.filter((row) => row.url === spelling))
		.concat(rows);
	const bestOf = (devices: readonly string[]): PageKey[] =>
		devices.flatMap((device) => ranked.find((row) => row.deviceType === device) ?? []);
	const meant = bestOf(deviceType === undefined ? context.options().deviceTypes : [deviceType]);
	if (meant.length > 0) return { rows: meant };
	if (deviceType === undefined) return { rows: bestOf([...new Set(ranked.map((row) => row.deviceType))]) };
	return { rows: [], hint: `did you mean the device ${quote(ranked[0].deviceType)}?` };
}

/** As `findRow`, also where this node does not store every row. */
export async function findRowAnywhere(context: Context, page: PageKey): Promise<PageKey | undefined> {
	const row = await findRow(context, page);
	return row ?? (context.options().replicas === null ? undefined : (await resolveSpelling(context, page)).rows[0]);
}

export function withHint(error: unknown, hint: string | undefined): unknown {
	return hint !== undefined && isMiss(error) ? new HttpError(error.status, `${error.message}; ${hint}`) : error;
}

function isMiss(error: unknown): error is HttpError {
	return error instanceof HttpError && (error.status === 400 || error.status === 404);
}

/** Where no node stores every row, each is asked. One that cannot answer adds nothing. */
async function findAnywhere(context: Context, url: string): Promise<Found> {
	const { memory, node, options } = context;
	const owners = options().replicas === null ? [] : (memory.cluster.view?.owners ?? []);
	const ask = (peer: string): Promise<Found> => runOn(context, peer, FIND, url).catch(() => ({ rows: [] }));
	const answers = await Promise.all([find(context, url), ...owners.filter((owner) => owner !== node).map(ask)]);
	return {
		rows: answers.flatMap(({ rows }) => rows),
		didYouMean: answers.find(({ didYouMean }) => didYouMean !== undefined)?.didYouMean,
	};
}

/**
 * The normal form, and then those of release c354927, which kept most click ids and no hash route. Its rows are keyed
 * or hashed by those until the census gives them a new hash.
 */
function storedFormsOf({ options }: Tables, url: string, normal: string): string[] {
	const keepQuery = ruleFor(options(), url)?.keepQuery;
	return [...new Set([normal, ...[url, normal].map((spelling) => normalUrl(spelling, keepQuery, wasTracking)!)])];
}

function hasForm({ options }: Tables, url: string, normal: string): boolean {
	return url === normal || normalFormOf(options(), url) === normal;
}

/** The first of `forms` is the normal one. */
async function otherSpellings(context: Tables, forms: readonly string[]): Promise<PageKey[]> {
	const keys = await Promise.all(forms.map((form) => context.store.schedule.keysWithNormalHash(hashOfNormalUrl(form))));
	return keys
		.flat()
		.map(splitCacheKey)
		.filter(({ url }) => hasForm(context, url, forms[0]));
}

/** The keys of one URL lie side by side in the table. */
async function rowsOfUrl({ store }: Context, url: string): Promise<PageKey[]> {
	if (pageProblem(url, '') !== undefined) return [];
	for await (const rows of store.schedule.scanRows(MAX_DEVICES, '', toCacheKey(url, ''))) {
		const recurring = rows.filter(([, row]) => row.oneOff !== true);
		return recurring.map(([key]) => splitCacheKey(key)).filter((page) => page.url === url);
	}
	return [];
}

function variantsOf(url: string): Set<string> {
	const withScheme = /^https?:/i.test(url) ? url : `https://${url}`;
	if (!URL.canParse(withScheme)) return new Set();
	const { protocol, host, pathname, search } = new URL(withScheme);
	const otherProtocol = protocol === 'https:' ? 'http:' : 'https:';
	const otherHost = host.startsWith('www.') ? host.slice('www.'.length) : `www.${host}`;
	const otherPath = pathname.endsWith('/') ? pathname.slice(0, -1) : `${pathname}/`;
	const origins = [host, otherHost].flatMap((name) => [`${protocol}//${name}`, `${otherProtocol}//${name}`]);
	const paths = [pathname, otherPath, pathname.toLowerCase()];
	const withoutQuery = origins.flatMap((origin) => paths.map((path) => origin + path));
	return new Set([...withoutQuery.map((variant) => variant + search), ...withoutQuery]);
}
