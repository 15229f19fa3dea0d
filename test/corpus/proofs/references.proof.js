import assert from 'node:assert/strict';
import { proof, withReferences } from './support.js';

const SERVICES = { sentry: /envelope/, posthog: /flags/ };

proof('references', 'A plain Chromium shows all the content of', () => async (_, definition) => {
	const { site } = await withReferences(definition);
	for (const addon of definition.addons.filter((name) => name in SERVICES)) {
		assert.ok(
			site.log.some(({ key }) => SERVICES[addon].test(key)),
			`${addon} sent nothing`,
		);
	}
});
