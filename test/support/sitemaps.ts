import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { ADMIN } from './harper.ts';
import { urlOf } from './samples.ts';

/** An entry is a page's name, or its name and the XML that follows its `loc`. */
export function urlset(entries) {
	const urls = entries
		.map((entry) => [entry].flat())
		.map(([name, rest = '']) => `<url><loc>${urlOf(name)}</loc>${rest}</url>\n`);
	return `<?xml version="1.0"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n${urls.join('')}</urlset>\n`;
}

export const indexOf = (urls) =>
	`<sitemapindex>${urls.map((url) => `<sitemap><loc>${url}</loc></sitemap>`).join('')}</sitemapindex>`;

export const redirectTo = (location) => (response) => response.writeHead(301, { location }).end();

/** A loopback site for the enclosing suite. A file is its content, a status, or a function that answers. */
export function useSite(address = '127.0.0.1') {
	const site = { files: {}, answers: [] };
	const server = createServer((request, response) => {
		response.on('close', () => site.answers.push(`${request.url} ${response.statusCode}`));
		const file = site.files[request.url] ?? 404;
		if (typeof file === 'function') return file(response, request);
		if (typeof file === 'number') return response.writeHead(file).end();
		const etag = `"${createHash('sha1').update(file).digest('hex')}"`;
		if (request.headers['if-none-match'] === etag) response.writeHead(304).end();
		else response.writeHead(200, { etag }).end(file);
	});
	before(async () => {
		await once(server.listen(0, address), 'listening');
		site.url = `http://${address}:${server.address().port}`;
	});
	after(() => server.close().closeAllConnections());
	return site;
}

/** Runs the built command as the administrator. */
export function runCommand(args, input = '') {
	const env = { ...process.env, HDB_ADMIN_USERNAME: ADMIN.username, HDB_ADMIN_PASSWORD: ADMIN.password };
	return new Promise((resolve) => {
		const main = join(PACKAGE_DIRECTORY, 'dist/cli/main.js');
		const child = execFile(process.execPath, [main, ...args], { env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
			resolve({ status: error?.code ?? 0, stdout, stderr }),
		);
		child.stdin.on('error', () => {}).end(input);
	});
}
