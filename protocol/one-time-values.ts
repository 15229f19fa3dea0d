/**
 * What a server makes anew for each response. Hashes that leave these out are stored, so an edit here makes each page that it
 * touches look changed once. Every repetition is bounded, so matching takes linear time.
 */

const NONCE = /\snonce=(?:"[^"<>]{0,200}"|'[^'<>]{0,200}'|[\w+/=-]{1,200})/gi;
const TOKEN_NAME = /csrf|xsrf|csp-nonce|authenticity_token|verificationtoken|"_token"/i;
const TOKEN_TAG = new RegExp(`<(?:meta|input)\\s[^<>]{0,200}?(?:${TOKEN_NAME.source})[^<>]{0,500}>`, 'gi');
/** What a tag says, as opposed to what it is called. */
const TAG_TEXT = /\s(?:content|value|placeholder|title|alt|aria-label)\s*=\s*(?:"[^"]*|'[^']*|[^\s>]*)/gi;

/** The names of meta tags. */
export const ONE_TIME_META = /csrf|xsrf|nonce|token|trace|baggage|request-?id|time|date|generated/i;

const TIMES_AND_IDS = new RegExp(
	[
		/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?/,
		// A time of day with seconds, and the date before it. Opening hours have no seconds.
		/\b(?:(?:[a-z]{3},? )?(?:\d\d? [a-z]{3}|[a-z]{3} \d\d?),? \d{4},? |\d\d?[./]\d\d?[./]\d{4},? )?\d\d?:\d\d:\d\d(?:\.\d{1,9})?(?: ?[ap]m)?/,
		// Unix seconds or milliseconds.
		/\b(?:1[6-9]|2[01])\d{8}(?:\d{3})?(?:\.\d{1,9})?\b/,
		/\b\d{1,4} (?:second|sec|minute|min|hour)s? ago\b/,
		/\b\d{1,6}(?:\.\d{1,20})? ?ms\b/,
		/\b0\.\d{12,20}\b/,
		/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/,
		// A long run of letters and digits together, as in a session id.
		/\b(?=[a-z]{0,200}\d)(?=\d{0,200}[a-z])[a-z\d]{16,200}\b/,
		/(?:[?&;](?:\w{0,30}(?:token|nonce|csrf|sessionid|sessid|signature)|sid|sig|ts|cb|_)=|"\w{0,30}(?:token|nonce|csrf)": ?")[^&"\s]{0,2000}/,
	]
		.map(({ source }) => source)
		.join('|'),
	'gi',
);

/** Takes out only what can mean nothing to a reader: nonces and anti-forgery tokens. */
export function withoutTokens(html: string): string {
	return html.replace(NONCE, '').replace(TOKEN_TAG, (tag) => (TOKEN_NAME.test(tag.replace(TAG_TEXT, '')) ? '' : tag));
}

/** Takes out whatever looks like a time or an id. That can hide a change, so it is for estimates only. */
export function withoutTimesAndIds(text: string): string {
	return text.replace(TIMES_AND_IDS, '');
}
