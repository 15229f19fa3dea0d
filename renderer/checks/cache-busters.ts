/** Query parameters whose only purpose is to defeat caches. Sent again with an old value, they would get an old answer. */
import { BUSTER_NAME, RANDOM_FRACTION, type Input } from '../../protocol/inputs.ts';

type CacheBusters = NonNullable<Input['cacheBusters']>;
type Kind = CacheBusters[string];

/** A page's clock starts with ours, and may be moved this far ahead of it. */
const AHEAD_MS = 25_000;
const SLACK_MS = 2000;

const NEW_VALUES: Record<Kind, () => number> = {
	seconds: () => Math.floor(Date.now() / 1000),
	milliseconds: () => Date.now(),
	random: () => Math.random(),
};

/** The URL with the values of its cache busters left empty, so that it is the same for each render. */
export function findCacheBusters(href: string, loadedAt: number): { url: string; cacheBusters?: CacheBusters } {
	const cacheBusters: CacheBusters = {};
	const url = mapParameters(href, (name, value) => {
		const kind = kindOf(name, value, loadedAt);
		if (kind === undefined) return undefined;
		cacheBusters[name] = kind;
		return '';
	});
	return url === href ? { url } : { url, cacheBusters };
}

export function withNewCacheBusters(href: string, cacheBusters: CacheBusters = {}): string {
	return mapParameters(href, (name) =>
		Object.hasOwn(cacheBusters, name) ? String(NEW_VALUES[cacheBusters[name]]()) : undefined,
	);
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
