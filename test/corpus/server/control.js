import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Each is `POST /NAME` with JSON. It acts on the `site` that is named, or else on all, and answers by site. */
const COMMANDS = {
	describe: (site) => {
		const { addons, animated = false } = site.definition;
		const hasAnalytics = addons.includes('sentry') || addons.includes('posthog');
		return {
			list: site.urlOf(),
			items: site.origins.site + site.definition.itemsPath,
			reads: site.reads,
			hasAnalytics,
			animated,
		};
	},
	change: (site, { field, ids = [undefined] }) => ids.forEach((id) => site.catalog.change(field, id)),
	deploy: (site, { changes }) => site.release.deploy(changes),
	switch: (site, { switches }) => Object.assign(site.switches, switches),
	fault: (site, { key, fault }) => site.setFault(key, fault),
	facts: (site, { ids }) => ids.map((id) => site.factsOf(id)),
	log: (site) => site.log.splice(0),
	counts: (site) => site.counts,
};

/** Resolves to the origin of an HTTP API that steers these sites. */
export async function serveControl(sites) {
	async function run(request) {
		const [command, input] = [COMMANDS[request.url.slice(1)], await json(request)];
		const chosen = sites.filter(({ name }) => name === (input.site ?? name));
		if (!command) throw new Error(`The commands are ${Object.keys(COMMANDS).join(', ')}`);
		if (chosen.length === 0) throw new Error(`The site "${input.site}" is not being served`);
		return Object.fromEntries(chosen.map((site) => [site.name, command(site, input) ?? null]));
	}
	const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
		run(request).then(
			(answer) => response.end(JSON.stringify(answer)),
			(error) => response.writeHead(400).end(error.message),
		),
	);
	await once(server.listen(0, '127.0.0.1'), 'listening');
	return `http://127.0.0.1:${server.address().port}`;
}
