import assert from 'node:assert/strict';
import { test } from 'node:test';
import { normalFormOf } from '../../plugin/domain/rules.ts';
import { findAllRows, findRow } from '../../plugin/schedule/find.ts';
import { hashOfNormalUrl } from '../../protocol/normal-url.ts';
import { embeddedUrl } from '../../resources/prerender/integrations.ts';
import { APACHE, NGINX } from '../support/published-requests.ts';
import { Rig } from '../support/rig.ts';
import { keyOf, MIDNIGHT, urlOf } from '../support/samples.ts';

const rules = [{ match: '/kept*', keepQuery: ['srsltid'] }];

function assertNormalForms(pairs) {
	for (const [name, normal = name] of pairs) {
		for (const each of [name, normal]) assert.equal(normalFormOf({ rules }, urlOf(each)), urlOf(normal), each);
	}
}

test('the normal form drops click ids, and keeps what a site may use for content', () => {
	const clicks = 'srsltid gbraid wbraid gad_source dclid ttclid twclid yclid igshid mc_eid _gl _hsenc li_fat_id';
	const content = 'id si ref source campid cid pk pk_id q s page tag campaign variant gPromoCode';
	assertNormalForms([
		...clicks.split(' ').map((name) => [`k?${name}=1&size=2`, 'k?size=2']),
		...content.split(' ').map((name) => [`k?${name}=1`]),
		['kept?srsltid=1&size=2', 'kept?srsltid=1'],
	]);
});

test('the normal form keeps a hash route, and turns an escaped fragment into one', () => {
	assertNormalForms([
		['x#!/kettles'],
		['x#!kettles'],
		['x#/kettles'],
		['x#kettles/12'],
		...['x#top', 'x#', 'x#!', 'x#:~:text=a/b', 'x?_escaped_fragment_=', 'x?_escaped_fragment_'].map((name) => [
			name,
			'x',
		]),
		['x?_escaped_fragment_=%2Fkettles&fbclid=1', 'x#!/kettles'],
		['x?b=1&a=2&_escaped_fragment_=/s?q=a+b%26c=d', 'x?a=2&b=1#!/s?q=a+b&c=d'],
		...['x#!/café', 'x?_escaped_fragment_=/caf%C3%A9', 'x?_escaped_fragment_=/caf%25c3%25a9'].map((name) => [
			name,
			'x#!/caf%C3%A9',
		]),
		['kept?_escaped_fragment_=/a', 'kept#!/a'],
	]);
});

test('rows as c354927 stored them are found before any census, and none for another page', async () => {
	const rig = await Rig.start();
	// Each has the form whose hash that release gave it. A discovered row was keyed by its form, and had none.
	for (const [name, form] of [
		['discovered?gbraid=1&size=2'],
		['listed?srsltid=1&a=2&utm_source=feed', 'listed?a=2&srsltid=1'],
		['x#!/kettles', 'x'],
		['x#/teapots', 'x'],
		['y?_escaped_fragment_=/cups', 'y'],
		['z'],
	]) {
		const normalHash = form && hashOfNormalUrl(urlOf(form));
		rig.store.rows.set(keyOf(name), { cacheKey: keyOf(name), nextRenderTime: MIDNIGHT, normalHash });
	}
	for (const [asked, name] of [
		['discovered?size=2&utm_source=x&gbraid=1', 'discovered?gbraid=1&size=2'],
		['listed?a=2&srsltid=1', 'listed?srsltid=1&a=2&utm_source=feed'],
		['x?_escaped_fragment_=/kettles', 'x#!/kettles'],
		['x?srsltid=1&_escaped_fragment_=/kettles', 'x#!/kettles'],
		['x?gclid=1#/teapots', 'x#/teapots'],
		['y#!/cups', 'y?_escaped_fragment_=/cups'],
		['x'],
		['y'],
		['x?_escaped_fragment_=/cups'],
		['z?_escaped_fragment_=/cups'],
	]) {
		const expected = name && { url: urlOf(name), deviceType: 'desktop' };
		assert.deepEqual(await findRow(rig.context, { url: urlOf(asked), deviceType: 'desktop' }), expected, asked);
		assert.deepEqual(await findAllRows(rig.context, urlOf(asked)), name ? [expected] : [], asked);
	}
});

test('a URL is mended only for the integration that damages it', () => {
	for (const [tail, headers, url = tail] of [
		['https://a.test/what%3F%2525', {}],
		['https://a.test/s?q=50%25', NGINX],
		['https://a.test/a%7Cb[1]%C3%A9', NGINX, 'https://a.test/a|b[1]%C3%A9'],
		['https://a.test/s%3Fq=1', { 'x-int-type': 'Nginx' }, 'https://a.test/s?q=1'],
		['https://a.testing/', { 'x-forwarded-host': 'a.test' }],
		['https://b.test/page', APACHE],
		[
			'https://a.test:802024/may',
			{ ...APACHE, 'x-forwarded-host': 'cdn.test, a.test:80' },
			'https://a.test:80/2024/may',
		],
		['https://a.testpage', { ...APACHE, 'x-prerender-int-type': undefined }, 'https://a.test/page'],
	]) {
		assert.equal(embeddedUrl(tail, new Map(Object.entries(headers))), url);
	}
});
