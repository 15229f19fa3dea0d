import assert from 'node:assert/strict';
import { beforeEach, describe, test } from 'node:test';
import { REAL_NETWORK } from '../../importer/addresses.ts';
import { Walk } from '../../importer/walk.ts';
import { urlOf } from '../support/samples.ts';
import { indexOf, redirectTo, urlset, useSite } from '../support/sitemaps.ts';

test('an address is public only if the internet routes it', () => {
	const local =
		'127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 :: ::1 fe80::1 fd00::1 ::ffff:a00:1 64:ff9b::a00:1';
	assert.deepEqual(local.split(' ').filter(REAL_NETWORK.isPublic), []);
	assert.ok(['172.32.0.1', '2a00::1', '::ffff:172.32.0.1', '64:ff9b::ac20:1'].every(REAL_NETWORK.isPublic));
});

describe('a public source', () => {
	const outside = useSite('127.0.0.2');
	const inside = useSite();
	const named = (site, host) => Object.assign(new URL(site.url), { hostname: host }).origin;
	let addresses;
	// Every name is on loopback, where one address plays the internet.
	const network = {
		resolve: async (host) => (addresses[host]?.() ?? [host]).map((address) => ({ address, family: 4 })),
		isPublic: (address) => address === '127.0.0.2',
	};
	beforeEach(() => {
		addresses = {
			'shop.test': () => ['127.0.0.2'],
			'wiki.test': () => ['127.0.0.1'],
			'both.test': () => ['127.0.0.2', '127.0.0.1'],
		};
		inside.files = { '/s': urlset(['inside']) };
	});

	async function read(url, settings) {
		const walk = new Walk(new URL(url), { allowHosts: ['*'], network, ...settings });
		const outcomes = [];
		for await (const { findings, failure } of walk.steps()) {
			outcomes.push(...findings.flatMap(({ row }) => row?.url ?? []), ...(failure ? [failure.reason] : []));
		}
		return { outcome: outcomes.join('\n'), known: walk.known };
	}

	for (const [way, fileOf] of Object.entries({
		'an index': (url) => indexOf([url]),
		'a robots.txt': (url) => `Sitemap: ${url}`,
		'a redirect': redirectTo,
	})) {
		test(`leads by ${way} to no private address, unless its host is named`, async () => {
			const start = `${named(outside, 'shop.test')}/start`;
			for (const host of ['127.0.0.1', 'wiki.test', 'both.test']) {
				outside.files = { '/start': fileOf(`${named(inside, host)}/s`) };
				assert.match((await read(start)).outcome, new RegExp(`^[^\n]*on a private address.* allow "${host}" by name`));
			}
			outside.files = { '/start': fileOf(`${named(inside, 'wiki.test')}/s`) };
			assert.equal((await read(start, { allowHosts: ['wiki.test'] })).outcome, urlOf('inside'));
		});
	}

	test('does not once its own name has turned private, or its index is known', async () => {
		outside.files = { '/index': indexOf(['/s']), '/known': indexOf([`${inside.url}/s`]) };
		const answers = ['127.0.0.2', '127.0.0.1'];
		addresses['shop.test'] = () => [answers.shift()];
		assert.match((await read(`${named(outside, 'shop.test')}/index`)).outcome, /on a private address/);
		const { known } = await read(`${outside.url}/known`);
		assert.match((await read(`${outside.url}/known`, { known })).outcome, /on a private address/);
		assert.ok(outside.answers.includes('/known 304'));
	});

	test('may be reached from a private one, and then leads to none either', async () => {
		inside.files['/index'] = indexOf(['/s', `${outside.url}/index`]);
		outside.files = { '/index': indexOf([`${inside.url}/s?again`]) };
		const [page, refusal] = (await read(`${inside.url}/index`)).outcome.split('\n');
		assert.equal(page, urlOf('inside'));
		assert.match(refusal, /on a private address/);
	});
});
