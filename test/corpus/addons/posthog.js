import { posthog } from 'posthog-js';

posthog.init('phc_Zk3vQ8mW1xT6bN0cR5yH7jL2dF9sA4gE8uP1oI6tV3n', {
	api_host: ENV.services,
	ui_host: ENV.services,
	capture_pageview: 'history_change',
	// PostHog is silent in a browser that it takes for a robot, which would leave nothing to test.
	opt_out_useragent_filter: true,
});
