import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFolderOf, CORPUS, fileAnswer } from './files.js';

const SWITCH_OF = { sentry: 'analytics', posthog: 'analytics', klaro: 'consent', cookieconsent: 'consent' };
const hex = (bytes) => randomBytes(bytes).toString('hex');

/** A single-page app's host: the bundles under /assets, and the shell for any other path. */
export function staticHost({ definition: { name, addons, fallsBack }, origins, release, switches }) {
	const template = readFileSync(join(CORPUS, 'sites', name, 'index.html'), 'utf8');
	const assets = new Map();

	function shell() {
		const running = addons.filter((addon) => switches[SWITCH_OF[addon]]);
		const { api, cdn, services } = origins;
		const environment = [
			running.includes('sentry') ? `<meta name="sentry-trace" content="${hex(16)}-${hex(8)}-1" />` : '',
			`<script>window.ENV = ${JSON.stringify({ api, cdn, services, release: release.id, animation: switches.animation })};</script>`,
			...running.map((addon) => `<script type="module" src="/assets/${addon}-%RELEASE%.js"></script>`),
		];
		const body = template
			.replace('<!-- environment -->', environment.join(''))
			.replaceAll('%RELEASE%', release.id)
			.replaceAll('%API%', api)
			.replaceAll('%CDN%', cdn);
		return { body, headers: { 'content-type': 'text/html; charset=utf-8' } };
	}

	function asset(path) {
		if (!path.includes(release.id)) return undefined;
		const built = release.toBuilt(path).slice('/assets'.length);
		if (assets.get(built)?.path !== path) {
			assets.set(built, { path, answer: fileAnswer(builtFolderOf(name), built, (text) => release.fromBuilt(text)) });
		}
		return assets.get(built).answer;
	}

	return { answer: ({ path }) => (path.startsWith('/assets/') ? (asset(path) ?? (fallsBack && shell())) : shell()) };
}
