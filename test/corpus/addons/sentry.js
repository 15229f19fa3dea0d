import * as Sentry from '@sentry/browser';

Sentry.init({
	dsn: `${ENV.services.replace('//', '//4f1c9a7be2d84a0c9b35d6e8f7a21c03@')}/42`,
	release: ENV.release,
	integrations: [Sentry.browserTracingIntegration()],
	tracesSampleRate: 1,
	tracePropagationTargets: [ENV.api],
});
