import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isKnownService } from '../../renderer/browser/services.ts';

const isKnown = (url, page = 'www.shop.example') =>
	isKnownService(new URL(`https://${url}`), new URL(`https://${page}`));
const each = (text) => text.split(/\s+/);

test('adverts, analytics, tags, consent, chat and error reports are known, also on the site itself', () => {
	for (const url of each(`www.google-analytics.com www.googletagmanager.com stats.g.doubleclick.net connect.facebook.net
		www.clarity.ms bam.nr-data.net api.segment.io static.chartbeat.com tags.tiqcdn.com ib.adnxs.com cdn.cookielaw.org
		consent.cookiebot.com widget.intercom.io embed.tawk.to o1.ingest.sentry.io us.i.posthog.com notify.bugsnag.com
		www.shop.example/api/4/envelope/?sentry_version=7&sentry_key=a www.shop.example/ingest/flags/?v=2&ver=1.2.3
		stats.shop.example/matomo.php?idsite=1 www.shop.example/_vercel/insights/script.js`)) {
		assert.ok(isKnown(url), url);
	}
});

test('CDNs, hosting, search, databases and reviews are inputs, and no word in a path makes a tracker', () => {
	for (const url of each(`cdn.jsdelivr.net x-dsn.algolia.net x.supabase.co firestore.googleapis.com cdn.contentful.com
		x.herokuapp.com cdn.shopify.com api.bigcommerce.com graph.facebook.com api.bazaarvoice.com x.my.salesforce.com
		x.zendesk.com js.api.here.com api.clerk.io x.okta.com unknown.example api.shop.example/ads/12 api.shop.example/track/7
		metrics.example/analytics www.shop.example/flags/?country=fr`)) {
		assert.ok(!isKnown(url), url);
	}
});

test("a company's own pages need its hosts", () => {
	assert.deepEqual(
		[isKnown('api.hotjar.com', 'www.hotjar.com'), isKnown('s.yimg.com', 'www.yahoo.com'), isKnown('s.yimg.com')],
		[false, false, true],
	);
});
