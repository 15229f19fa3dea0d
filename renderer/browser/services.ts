/** The known services for advertising, analytics, tags, consent, chat and error reports. A page is whole without them. */
import thirdParties from 'third-party-web/nostats-subset.js';
import { getDomain, getDomainWithoutSuffix } from 'tldts';

const wordsOf = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Categories of `third-party-web`. Its `marketing`, `social` and `utility` hold shop and content APIs too. */
const CATEGORIES = wordsOf('ad analytics tag-manager consent-provider customer-success');

/** Services that it does not know or files elsewhere, by the first label of their domain. */
const OTHER_SERVICES =
	wordsOf(`clarity cloudflareinsights hs-analytics nr-data posthog umami cookiebot cookieyes cdn-cookieyes
	iubenda trustarc privacy-mgmt driftt sentry sentry-cdn bugsnag rollbar raygun logrocket lr-ingest honeybadger airbrake
	browser-intake-datadoghq datadoghq-browser-agent`);
const OTHER_HOSTS =
	/(?:^|\.)(?:connect\.facebook\.net|analytics\.tiktok\.com|ct\.pinterest\.com|js-agent\.newrelic\.com)$/;

/** Services in those categories from which pages take content. */
const CONTENT_SERVICES = wordsOf(
	Object.values({
		reviews: 'bazaarvoice powerreviews trustpilot feefo reviews reevoo stamped ekomi',
		search: 'clerk nosto searchanise searchserverapi richrelevance brsrvr brcdn',
		data: 'salesforce force zendesk freshdesk helpscout here okta gigya apple microsoft ebay yahooapis theguardian',
	}).join(' '),
);

/** Sites host these themselves, or pass them through their own domain, so they are known by path and query. */
const SELF_HOSTED = Object.values({
	sentry: /\/api\/\d+\/(?:envelope|store|security)\/.*[?&]sentry_key=/,
	postHogEvents: /\/(?:e|s|flags|decide)\/\?(?:.*&)?(?:ver=\d+\.\d+\.\d+|compression=(?:gzip-js|base64))|\/i\/v\d\/e\//,
	postHogSettings: /\/array\/[^/]+\/config(?:\.js)?(?:\?|$)|\/api\/\w+\/\?token=phc_/,
	postHogScripts: /\/static\/(?:[\d.]+\/)?(?:(?:lazy-|posthog-)?recorder|surveys|web-vitals|\w[\w-]*-autocapture)\.js/,
	matomo: /\/(?:matomo|piwik)\.(?:php|js)\b/,
	google: /\/g\/collect\?|\/(?:gtag\/js|gtm\.js)\?id=/,
	hosts: /^\/(?:_vercel\/(?:speed-)?insights|cdn-cgi\/(?:rum|zaraz))\b/,
	datadog: /[?&](?:ddforward|ddsource)=/,
	snowplow: /\/com\.snowplowanalytics\.snowplow\//,
});

export function isKnownService(url: URL, pageUrl: URL): boolean {
	if (SELF_HOSTED.some((pattern) => pattern.test(url.pathname + url.search))) return true;
	// A service's own pages need its hosts.
	if (url.host === pageUrl.host || siteOf(url) === siteOf(pageUrl)) return false;
	const name = getDomainWithoutSuffix(url.hostname) ?? '';
	if (OTHER_SERVICES.has(name) || OTHER_HOSTS.test(url.hostname)) return true;
	const entity = thirdParties.getEntity(url.origin);
	if (!entity || !CATEGORIES.has(entity.category) || entity === thirdParties.getEntity(pageUrl.origin)) return false;
	return !CONTENT_SERVICES.has(name);
}

function siteOf({ host, hostname }: URL): string {
	return getDomain(hostname, { allowPrivateDomains: true }) ?? host;
}
