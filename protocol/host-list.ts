/** The hosts and ports that a crawler's URL may name. The node and the renderers judge by this one rule. */
import { LRUCache } from 'lru-cache';
import { normalizeHost } from './cache-key.ts';

const ENTRY = /^(\*\.)?(.*?)(?::(\*|\d{1,5}))?$/s;
const DEFAULT_PORTS: Readonly<Record<string, string>> = { 'http:': '80', 'https:': '443' };
const MAX_PORT = 65_535;
/** Nothing that follows this can change the host or the port. */
const PLAIN_ORIGIN = /^https?:\/\/[a-z\d.-]{1,253}(?::\d{1,5})?\//;

/** Every job asks, and few origins have most of them. */
const parsedOrigins = new LRUCache<string, { url: URL | null }>({
	max: 1000,
	memoMethod: (origin) => ({ url: URL.parse(origin) }),
});
const listsAsSets = new WeakMap<readonly string[], ReadonlySet<string>>();

/** An entry such as `Shop.example`, `*.shop.example` or `localhost:*` in its normal form. Undefined if it is none. */
export function normalizeHostEntry(entry: string): string | undefined {
	const [, wildcard = '', name, port] = ENTRY.exec(entry.trim())!;
	const host = normalizeHost(name);
	const isAddress = host !== undefined && /^(\[|[\d.]+$)/.test(host);
	if (host === undefined || (wildcard && isAddress)) return undefined;
	if (port === undefined) return wildcard + host;
	if (port === '*') return `${wildcard}${host}:*`;
	return Number(port) >= 1 && Number(port) <= MAX_PORT ? `${wildcard}${host}:${Number(port)}` : undefined;
}

/** Whether a fetch of this http or https URL would go to a listed host and port. The entries are in normal form. */
export function isListedUrl(url: string | URL, entries: readonly string[]): boolean {
	const origin = typeof url === 'string' ? PLAIN_ORIGIN.exec(url)?.[0] : undefined;
	const parsed = typeof url === 'string' ? (origin ? parsedOrigins.memo(origin).url : URL.parse(url)) : url;
	if (!parsed || !Object.hasOwn(DEFAULT_PORTS, parsed.protocol)) return false;
	const port = parsed.port || DEFAULT_PORTS[parsed.protocol];
	const listed = setOf(entries);
	const hasName = (name: string): boolean =>
		listed.has(`${name}:*`) || listed.has(`${name}:${port}`) || ((port === '80' || port === '443') && listed.has(name));

	const host = parsed.hostname.replace(/\.$/, '');
	// A URL parser lets a host hold a star, which would equal a wildcard entry.
	if (host.includes('*')) return false;
	if (hasName(host)) return true;
	for (let dot = host.indexOf('.', 1); dot > 0; dot = host.indexOf('.', dot + 1)) {
		if (hasName(`*${host.slice(dot)}`)) return true;
	}
	return false;
}

function setOf(entries: readonly string[]): ReadonlySet<string> {
	let listed = listsAsSets.get(entries);
	if (!listed) listsAsSets.set(entries, (listed = new Set(entries)));
	return listed;
}
