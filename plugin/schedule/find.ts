/** Finds this node's rows of a page from any spelling of its URL. */
import { pageProblem, splitCacheKey, toCacheKey, type PageKey } from '../../protocol/cache-key.ts';
import { hashOfNormalUrl } from '../../protocol/normal-url.ts';
import { normalFormOf } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';

type Tables = Pick<Context, 'store' | 'options'>;

/** Twice as many as `deviceTypes` can list. */
const MAX_DEVICES = 32;

/** The row with exactly this spelling, or else that of its normal form, or else one with another spelling of that. */
export async function findRow(context: Tables, { url, deviceType }: PageKey): Promise<PageKey | undefined> {
	const normal = normalFormOf(context.options(), url);
	if (normal === undefined) return undefined;
	const urls = [...new Set([url, normal])].filter((spelling) => pageProblem(spelling, deviceType) === undefined);
	const rows = await context.store.schedule.read(urls.map((spelling) => toCacheKey(spelling, deviceType)));
	const found = urls.find((_, index) => rows[index] !== undefined);
	if (found !== undefined) return { url: found, deviceType };
	return (await otherSpellings(context, normal)).find((page) => page.deviceType === deviceType);
}

/** The recurring rows of every spelling, on every device. */
export async function findAllRows(context: Context, url: string): Promise<PageKey[]> {
	const normal = normalFormOf(context.options(), url);
	if (normal === undefined) return [];
	const exact = url === normal ? [] : await rowsOfUrl(context, url);
	const others = await otherSpellings(context, normal);
	return [...exact, ...(await rowsOfUrl(context, normal)), ...others.filter((page) => page.url !== url)];
}

/** The URL of a row that differs from this only as typed URLs often do: in its scheme, `www.`, last slash, case or query. */
export async function findNearMiss(context: Context, url: string): Promise<string | undefined> {
	for (const variant of variantsOf(url)) {
		const [row] = await findAllRows(context, variant);
		if (row) return row.url;
	}
	return undefined;
}

async function otherSpellings({ store, options }: Tables, normal: string): Promise<PageKey[]> {
	const keys = await store.schedule.keysWithNormalHash(hashOfNormalUrl(normal));
	return keys.map(splitCacheKey).filter(({ url }) => normalFormOf(options(), url) === normal);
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
