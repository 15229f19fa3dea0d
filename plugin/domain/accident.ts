/** When many good pages of a host would be displaced alike, the site is more likely broken than changed. */
import type { Accident } from '../../protocol/accidents.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { quote } from '../../protocol/errors.ts';
import { hashText } from '../../protocol/hash.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { PageHead, Verdict } from './page.ts';
import type { Row } from './row.ts';
import { isPermanentRedirect } from './verdict.ts';

/** What is known of one cause on one host. A sample of other pages turns `suspected` into `confirmed` or `cleared`. */
export interface Inquiry extends Accident {
	state: 'suspected' | 'confirmed' | 'cleared' | 'recovered' | 'accepted';
	/** When it entered that state. */
	at: number;
	/** The key of the page that raised the suspicion. */
	near: string;
	/** The pages that were held by this time have been found to mean it. */
	clearedAt?: number;
}

export type Content = Pick<PageHead, 'digest' | 'summary'>;

/** This many pages raise a suspicion. A site that was just cleared is retiring pages, and is asked less often. */
export const FEW = 3;
const FEW_AFTER_CLEARING = 8;
/** A site says these only on purpose. */
const DELIBERATE_CODES: ReadonlySet<number> = new Set([410, 451]);
const MAX_TARGET_LENGTH = 200;

export function causeOfContent({ digest, summary }: Content): string {
	return summary
		? `the same content, titled ${quote(summary.title)} (${summary.fingerprint.toString(36)})`
		: `the same content (${digest})`;
}

/** Undefined if the verdict always takes effect. */
export function causeOfVerdict(key: string, { statusCode, headers: { location } }: Verdict): string | undefined {
	if (DELIBERATE_CODES.has(statusCode)) return undefined;
	if (location === undefined) return statusCode < 300 ? 'noindex' : `HTTP ${statusCode}`;
	const target = new URL(location);
	if (isPermanentRedirect(statusCode)) {
		// Its query may be what makes the target the page's own, unless it only says where the visitor came from.
		const from = new URL(splitCacheKey(key).url).pathname;
		const isReturn = (value: string): boolean => value.includes(from) || encodeURI(value).includes(from);
		target.search = String(new URLSearchParams([...target.searchParams].filter(([, value]) => !isReturn(value))));
	} else {
		target.search = target.hash = '';
	}
	const text = maskPasswords(target.href);
	const cut = `${text.slice(0, MAX_TARGET_LENGTH)}… (${(hashText(text) >>> 0).toString(36)})`;
	return `a redirect to ${text.length > MAX_TARGET_LENGTH ? cut : text}`;
}

export function idOf({ host, cause }: Pick<Accident, 'host' | 'cause'>): string {
	return `${host} ${cause}`;
}

/** The `lastError` of a page that is held for this cause. */
export function errorOf({ cause }: Accident): string {
	return `held back, because many pages of its host give ${cause}`;
}

export function isOpen({ state }: Inquiry): boolean {
	return state === 'suspected' || state === 'confirmed';
}

/** How many pages, with this one, it takes to open an inquiry. Undefined if this one does not count. */
export function sightingsToSuspect(last: Inquiry | undefined, row: Row): number | undefined {
	if (!last) return FEW;
	if (isOpen(last) || last.state === 'accepted' || isCleared(last, row)) return undefined;
	return last.state === 'cleared' ? FEW_AFTER_CLEARING : FEW;
}

/** Whether a result with the inquiry's cause is held back. Only an accident uses up a page's attempts. */
export function holdOf(
	inquiry: Inquiry,
	row: Row,
	grantedAt: number,
	wouldDisplace: boolean,
): { isForgiven: boolean } | undefined {
	if (inquiry.state === 'confirmed') return { isForgiven: false };
	// A job from before the recovery still shows the accident.
	const isHeld =
		inquiry.state === 'recovered'
			? grantedAt <= inquiry.at
			: inquiry.state === 'suspected' && wouldDisplace && !isCleared(inquiry, row);
	return isHeld ? { isForgiven: true } : undefined;
}

function isCleared({ clearedAt = -Infinity }: Inquiry, { failingSince = Infinity }: Row): boolean {
	return failingSince <= clearedAt;
}
