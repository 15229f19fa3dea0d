/** Finds this node's rows of a page from any spelling of its URL. */
import { pageProblem, splitCacheKey, toCacheKey, type PageKey } from '../../protocol/cache-key.ts';
import { hashOfNormalUrl, normalUrl } from '../../protocol/normal-url.ts';
import { wasTracking } from '../../protocol/tracking-parameters.ts';
import { normalFormOf, ruleFor } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';

type Tables = Pick<Context, 'store' | 'options'>;

/** Twice as many as `deviceTypes` can list. */
const MAX_DEVICES = 32;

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

/** The URL of a row that differs from this only as typed URLs often do: in its scheme, `www.`, last slash, case or query. */
export async function findNearMiss(context: Context, url: string): Promise<string | undefined> {
	for (const variant of variantsOf(url)) {
		const [row] = await findAllRows(context, variant);
		if (row) return row.url;
	}
	return undefined;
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
	for await (const rows of store.schedule.scanRows(MAX_DEVICES, toCacheKey(url, ''))) {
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
