import type { Input } from '../../protocol/inputs.ts';
import type { HeaderMap, ResponseHead } from '../http.ts';
import type { Fingerprint } from './fingerprint.ts';

/** One request that the browser sent for a page, and its answer. Each hop of a redirect is one. */
export interface Exchange {
	kind: Input['kind'];
	url: string;
	method: string;
	/** As the page sent them, without ours. */
	headers: HeaderMap;
	body?: string;
	sentAt: number;
	/** It has no body while that is on its way, or if it was passed on unread. */
	answer?: ResponseHead & { body?: Buffer; arrivedAt: number };
	/** Of a script or a style, which pages share. */
	fingerprint?: Fingerprint;
	/** Why the answer is a failure, although it came. */
	fault?: string;
}

/** An exchange that a page was made from. */
export interface Ingredient {
	exchange: Exchange;
	/** Sending it again can do no harm. */
	onlyReads: boolean;
	hasFailed: boolean;
	readHeaders?: string[];
}
