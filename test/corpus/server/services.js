// What a site uses on other people's origins: a CDN of npm packages, Sentry and PostHog.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { CORPUS, fileAnswer } from './files.js';

const PACKAGES = join(CORPUS, 'node_modules');
const POSTHOG_CONFIG = {
	supportedCompression: ['gzip', 'gzip-js'],
	hasFeatureFlags: true,
	autocapture_opt_out: false,
	sessionRecording: false,
	surveys: false,
};
const files = new Map();

export function cdn({ path }) {
	if (!files.has(path)) files.set(path, fileAnswer(PACKAGES, path));
	return files.get(path);
}

export function services({ path }) {
	if (path.endsWith('/envelope/')) return { json: { id: randomUUID().replaceAll('-', '') } };
	if (path.startsWith('/static/')) return cdn({ path: `/posthog-js/dist/${path.split('/').at(-1)}` });
	if (path.endsWith('/config')) return { json: POSTHOG_CONFIG };
	if (path.endsWith('/config.js')) {
		const config = JSON.stringify({ [path.split('/')[2]]: { config: POSTHOG_CONFIG, siteApps: [] } });
		return { body: `window._POSTHOG_REMOTE_CONFIG = ${config};`, headers: { 'content-type': 'text/javascript' } };
	}
	if (path.startsWith('/flags'))
		return { json: { flags: {}, errorsWhileComputingFlags: false, requestId: randomUUID(), evaluatedAt: Date.now() } };
	return { json: { status: 'Ok' } };
}
