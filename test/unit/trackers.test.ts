import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isAnalyticsHost, looksLikeTracker } from '../../renderer/browser/trackers.ts';

function kindOf(host, page = 'www.shop.example') {
	const [url, pageUrl] = [host, page].map((name) => new URL(`https://${name}/v1`));
	if (isAnalyticsHost(url, pageUrl)) return 'refused';
	return looksLikeTracker(url, pageUrl) ? 'extra' : 'input';
}

test('adverts and analytics are refused, consent and chat are extras, and all else is an input', () => {
	for (const [kind, hosts] of Object.entries({
		refused: `www.google-analytics.com www.googletagmanager.com stats.g.doubleclick.net connect.facebook.net
			www.clarity.ms bam.nr-data.net api.segment.io static.chartbeat.com tags.tiqcdn.com ib.adnxs.com`,
		extra: 'cdn.cookielaw.org consent.cookiebot.com widget.intercom.io embed.tawk.to',
		input: `cdn.jsdelivr.net x-dsn.algolia.net x.supabase.co firestore.googleapis.com cdn.contentful.com x.herokuapp.com
			cdn.shopify.com api.bigcommerce.com graph.facebook.com api.bazaarvoice.com x.my.salesforce.com x.zendesk.com
			js.api.here.com api.clerk.io x.okta.com unknown.example`,
	})) {
		for (const host of hosts.split(/\s+/)) assert.equal(kindOf(host), kind, host);
	}
});

test("a company's own pages need its hosts", () => {
	assert.deepEqual(
		[kindOf('api.hotjar.com', 'www.hotjar.com'), kindOf('s.yimg.com', 'www.yahoo.com'), kindOf('s.yimg.com')],
		['input', 'input', 'refused'],
	);
});
