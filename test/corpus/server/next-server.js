import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

const PASSED_ON = /^(?:rsc|next-|user-agent$|accept$)/;
const PASSED_BACK = /^(?:content-type|cache-control|vary|location|link|x-next)/;
const only = (pattern, headers) => headers.filter(([name]) => pattern.test(name));

/** The built Next.js site on its real server, as the given release. */
export async function startNext(origins, release) {
	const env = {
		...process.env,
		NODE_ENV: 'production',
		NEXT_TELEMETRY_DISABLED: '1',
		SITE_URL: origins.site,
		API_URL: origins.api,
	};
	const child = fork(join(import.meta.dirname, 'next-process.js'), {
		env,
		execArgv: [],
		stdio: ['ignore', 2, 2, 'ipc'],
	});
	const [port] = await Promise.race([once(child, 'message'), once(child, 'exit').then(() => [])]);
	if (!port) throw new Error('Next.js did not start');
	return {
		close: () => child.kill('SIGKILL'),
		async answer({ url, headers }) {
			const options = { headers: only(PASSED_ON, Object.entries(headers)), redirect: 'manual' };
			const response = await fetch(`http://127.0.0.1:${port}${release.toBuilt(url)}`, options);
			const passed = only(PASSED_BACK, [...response.headers]).map(([name, value]) => [name, release.fromBuilt(value)]);
			return {
				status: response.status,
				headers: Object.fromEntries(passed),
				body: release.fromBuilt(await response.text()),
			};
		},
	};
}
