import assert from 'node:assert/strict';
import { validateHeaderValue } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { HttpError } from '../../protocol/errors.ts';
import { decode, decodeAsRead } from '../../protocol/content-coding.ts';
import { replayableHeaders } from '../../protocol/replayed-headers.ts';
import { parseFrame } from '../../resources/framing.ts';
import { acceptsEncoding } from '../../resources/page-content.ts';

const SEEDED = { seed: 5, numRuns: 1000 };
const anyText = fc.string({ unit: 'binary' });
const bytes = fc.uint8Array({ maxLength: 200 }).map((array) => Buffer.from(array));
const result = fc.record({ id: anyText, outcome: fc.constantFrom('rendered', 'error'), reason: anyText });
const frame = fc.tuple(result, bytes).map(([sent, content]) => {
	const metadata = Buffer.from(JSON.stringify(sent));
	return { sent, content, size: metadata.length, body: Buffer.concat([metadata, content]) };
});
const isRefusal = (error) => error instanceof HttpError && error.status === 400 && /^[^:]+: ./.test(error.message);

describe('the framing of job_result', () => {
	test('any result and any content come back as they were sent', () => {
		fc.assert(
			fc.property(frame, ({ sent, content, size, body }) => {
				const parsed = parseFrame(body, String(size));
				assert.deepEqual([parsed.result.id, parsed.result.reason, parsed.content], [sent.id, sent.reason, content]);
			}),
			SEEDED,
		);
	});

	test('every text of a result is cut to its limit', () => {
		const long = 'x'.repeat(20_000);
		const fields = { id: long, redirectedTo: long, reason: long, error: long };
		const body = Buffer.from(JSON.stringify({ ...fields, outcome: 'redirected', headers: { link: long } }));
		const { redirectedTo, id, reason, error, headers } = parseFrame(body, String(body.length)).result;
		assert.deepEqual(
			[redirectedTo, id, reason, error, headers.link].map(({ length }) => length),
			[4096, 4096, 4096, 4096, 16_384],
		);
	});

	test('a size that cuts the JSON short, or passes the body, is refused', () => {
		fc.assert(
			fc.property(frame, fc.nat(), ({ size, body }, number) => {
				for (const wrong of [number % size, body.length + 1 + number]) {
					assert.throws(() => parseFrame(body, String(wrong)), isRefusal);
				}
			}),
			SEEDED,
		);
	});

	test('damaged bytes, odd sizes and any JSON give a result or a 400 that names the field', () => {
		const damaged = fc.tuple(frame, fc.nat(), fc.nat(255)).map(([{ body, size }, at, byte]) => {
			body[at % body.length] = byte;
			return [body, String(size)];
		});
		const json = fc.json().map((text) => [Buffer.from(text), String(Buffer.byteLength(text))]);
		const size = fc.oneof(anyText, fc.double().map(String), fc.nat(200).map(String), fc.constant(undefined));
		fc.assert(
			fc.property(fc.oneof(damaged, json, fc.tuple(bytes, size)), ([body, header]) => {
				try {
					return typeof parseFrame(body, header).result.id === 'string';
				} catch (error) {
					return isRefusal(error);
				}
			}),
			{ ...SEEDED, numRuns: 5000 },
		);
	});

	test('a small or a large page is decoded whole, and refused if it is cut short', async () => {
		for (const [encoding, encode] of Object.entries({ gzip: gzipSync, br: brotliCompressSync, deflate: deflateSync })) {
			for (const page of [1, 512 * 1024, 512 * 1024 + 1, 1_500_000].map((size) => Buffer.alloc(size, 'page'))) {
				const encoded = encode(page);
				assert.ok(page.equals(decode(encoded, encoding)));
				assert.ok(page.equals(await buffer(decodeAsRead(encoded, encoding))));
				assert.throws(() => decode(encoded.subarray(0, -1), encoding), { status: 400 });
			}
		}
	});

	test('bytes that are not gzip are a 400', () =>
		fc.assert(
			fc.property(bytes, (noise) =>
				assert.throws(() => decode(Buffer.concat([Buffer.of(1), noise]), 'gzip'), isRefusal),
			),
			{ ...SEEDED, numRuns: 100 },
		));

	test('whatever headers come with it, those that are kept can be sent', () => {
		const headers = fc.dictionary(
			fc.constantFrom('link', 'etag', 'content-type'),
			fc.oneof(anyText, fc.string({ unit: 'binary-ascii' })),
		);
		fc.assert(
			fc.property(headers, bytes, (given, content) => {
				for (const [name, value] of Object.entries(replayableHeaders(given, content))) validateHeaderValue(name, value);
			}),
			SEEDED,
		);
	});

	test('accept-encoding is read with its weights', () => {
		for (const header of ['gzip', 'br, GZIP ; q=0.5', '*', 'x-gzip'])
			assert.ok(acceptsEncoding(header, 'gzip'), header);
		for (const header of [undefined, '', 'br', 'gzip;q=0', '*, gzip;q=0.0', '*;q=0']) {
			assert.ok(!acceptsEncoding(header, 'gzip'), header);
		}
	});
});
