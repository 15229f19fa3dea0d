/** Query parameters that a page makes anew for each request. Sent again with an old value, they would get an old answer. */
import { randomBytes, randomUUID } from 'node:crypto';
import { BUSTER_NAME, MAX_REQUEST_ID, RANDOM_FRACTION, REQUEST_ID_NAME, type Input } from '../../protocol/inputs.ts';
import type { Exchange } from './exchange.ts';

type CacheBusters = NonNullable<Input['cacheBusters']>;
type Kind = CacheBusters[string];
type Found = { url: string; cacheBusters?: CacheBusters };

/** A page's clock starts with ours, and may be moved this far ahead of it. */
const AHEAD_MS = 25_000;
const SLACK_MS = 2000;

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A server that expects digits alone might refuse the hexadecimal id of a check. */
const REQUEST_ID = new RegExp(`^(?!\\d+$)[\\w-]{8,${MAX_REQUEST_ID}}$`);

const NEW_VALUES: Record<Exclude<Kind, number>, () => number | string> = {
	seconds: () => Math.floor(Date.now() / 1000),
	milliseconds: () => Date.now(),
	random: () => Math.random(),
	uuid: () => randomUUID(),
};

/** The URL with the values of its cache busters left empty, so that it is the same for each render. */
export function findCacheBusters(href: string, loadedAt: number, isMadeUp?: (value: string) => boolean): Found {
	const cacheBusters: CacheBusters = {};
	const url = mapParameters(href, (name, value) => {
		const kind = kindOf(name, value, loadedAt) ?? kindOfId(name, value, isMadeUp);
		if (kind === undefined) return undefined;
		cacheBusters[name] = kind;
		return '';
	});
	return url === href ? { url } : { url, cacheBusters };
}

/** Also finds a request's id. A value that is in the page's URL or in another answer is none, since it may name data. */
export function cacheBustersOf(own: Exchange, all: readonly Exchange[], pageUrl: string, loadedAt: number): Found {
	return findCacheBusters(own.url, loadedAt, (value) => {
		const gives = ({ answer }: Exchange): boolean =>
			!!answer && (answer.body?.includes(value) || JSON.stringify(answer.headers).includes(value));
		return !pageUrl.toLowerCase().includes(value.toLowerCase()) && !all.some((one) => one !== own && gives(one));
	});
}

export function withNewCacheBusters(href: string, cacheBusters: CacheBusters = {}): string {
	return mapParameters(href, (name) => (Object.hasOwn(cacheBusters, name) ? newValue(cacheBusters[name]) : undefined));
}

function newValue(kind: Kind): string {
	return typeof kind === 'number' ? randomBytes(kind).toString('hex').slice(0, kind) : String(NEW_VALUES[kind]());
}

function kindOfId(name: string, value: string, isMadeUp?: (value: string) => boolean): Kind | undefined {
	if (!REQUEST_ID_NAME.test(name) || !REQUEST_ID.test(value) || !isMadeUp?.(value)) return undefined;
	return UUID.test(value) ? 'uuid' : value.length;
}

function kindOf(name: string, value: string, loadedAt: number): Kind | undefined {
	const isNow = (time: number): boolean => time > loadedAt - SLACK_MS && time < Date.now() + AHEAD_MS;
	if (isNow(Number(value))) return 'milliseconds';
	if (isNow(Number(value) * 1000)) return 'seconds';
	return RANDOM_FRACTION.test(value) || BUSTER_NAME.test(name) ? 'random' : undefined;
}

/** Replaces values, and unlike `URLSearchParams` leaves the spelling of the others alone. A bare value has the name ''. */
function mapParameters(href: string, replace: (name: string, value: string) => string | undefined): string {
	return href.replace(/(?<=[?&])(?:([^=&]*)=)?([^&]*)/g, (whole, name: string | undefined, value: string) => {
		const replacement = replace(name ?? '', value);
		if (replacement === undefined) return whole;
		return name === undefined ? replacement : `${name}=${replacement}`;
	});
}
