/** Tells analytics, adverts, consent dialogs and chats from a site's own requests. */
import thirdParties from 'third-party-web/nostats-subset.js';
import { getDomain, getDomainWithoutSuffix } from 'tldts';

/** Categories of `third-party-web`. Its `marketing` and `social` are left out, since they hold shop and content APIs. */
const MEASURING = ['ad', 'analytics', 'tag-manager'];
const WIDGETS = ['consent-provider', 'customer-success'];

/** Hosts that it does not know, or files with their owner's other services. */
const ALSO_MEASURING =
	/(?:^|\.)(?:connect\.facebook\.net|analytics\.tiktok\.com|ct\.pinterest\.com|clarity\.ms|cloudflareinsights\.com|hs-analytics\.net|nr-data\.net|js-agent\.newrelic\.com)$/;
const ALSO_WIDGETS = /(?:^|[.-])(?:cookiebot|cookieyes|iubenda|trustarc|privacy-mgmt|driftt)\.com$/;

/** Services in those categories from which pages take content, by the first label of their domain. */
const CONTENT_SERVICES: ReadonlySet<string> = new Set(
	Object.values({
		reviews: 'bazaarvoice powerreviews trustpilot feefo reviews reevoo stamped ekomi',
		search: 'clerk nosto searchanise searchserverapi richrelevance brsrvr brcdn',
		data: 'salesforce force zendesk freshdesk helpscout here okta gigya apple microsoft ebay yahooapis theguardian',
	}).flatMap((names) => names.split(' ')),
);

const TRACKER_WORD =
	/(?:^|[/._-])(?:ads?|adverts?|advertising|adserver|analytics|beacons?|collect|gtag|gtm|metrics|pixel|rum|telemetry|track|tracker|tracking)(?:$|[/._-])/i;

/** Whether the host only counts visitors or sells adverts. A page on that very site may need it. */
export function isAnalyticsHost(url: URL, pageUrl: URL): boolean {
	return isOneOf(url, pageUrl, MEASURING, ALSO_MEASURING);
}

function isOneOf(url: URL, pageUrl: URL, categories: readonly string[], otherHosts: RegExp): boolean {
	if (isSameSite(url, pageUrl)) return false;
	if (otherHosts.test(url.hostname)) return true;
	const entity = thirdParties.getEntity(url.origin);
	if (!entity || !categories.includes(entity.category) || entity === thirdParties.getEntity(pageUrl.origin))
		return false;
	return !CONTENT_SERVICES.has(getDomainWithoutSuffix(url.hostname) ?? '');
}

/** By the host or, as a guess, the name. A word that is in the page's own URL, as in `/track/12` on a music site, proves nothing. */
export function looksLikeTracker(url: URL, pageUrl: URL): boolean {
	const name = isSameSite(url, pageUrl) ? url.pathname : url.hostname + url.pathname;
	const isListed = isAnalyticsHost(url, pageUrl) || isOneOf(url, pageUrl, WIDGETS, ALSO_WIDGETS);
	return isListed || (TRACKER_WORD.test(name) && !TRACKER_WORD.test(pageUrl.pathname));
}

/** As `api.shop.example` is to `www.shop.example`. An address is a site of its own on each port. */
export function isSameSite(url: URL, pageUrl: URL): boolean {
	return url.host === pageUrl.host || siteOf(url) === siteOf(pageUrl);
}

function siteOf({ host, hostname }: URL): string {
	return getDomain(hostname, { allowPrivateDomains: true }) ?? host;
}
