import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { describe, test } from 'node:test';
import * as fc from 'fast-check';
import { decode, encode, lengthOfMessage } from '../../renderer/browser/cbor.ts';
import { DevToolsConnection } from '../../renderer/browser/devtools.ts';

const bytesOf = (message) => Buffer.concat(encode(message));

describe("the DevTools protocol's binary form", () => {
	test('a message reads back as it would from JSON, with its binary fields in base64', () => {
		const binary = fc.uint8Array({ size: 'large' }).map((bytes) => Buffer.from(bytes));
		const text = fc.string({ unit: 'grapheme', size: 'large' });
		const values = [binary, text, fc.maxSafeInteger(), fc.integer(), fc.boolean(), fc.constantFrom(null, 0.25)];
		const key = fc.string().filter((name) => name !== '__proto__');
		const asJson = (_, value) => (value?.type === 'Buffer' ? Buffer.from(value).toString('base64') : value);
		fc.assert(
			fc.property(fc.object({ key, values }), (params) => {
				const message = { params, absent: undefined };
				const bytes = bytesOf(message);
				assert.equal(lengthOfMessage(bytes), bytes.length);
				assert.deepEqual(decode(bytes), JSON.parse(JSON.stringify(message, asJson)));
			}),
			{ seed: 1, numRuns: 100 },
		);
	});

	test('messages arrive whole, wherever the pipe cuts them', () => {
		const texts = ['a', 'é'.repeat(40), ''];
		const stream = Buffer.concat(texts.map((text) => bytesOf({ method: 'Said', params: text })));
		for (let size = 1; size <= stream.length; size++) {
			const [input, heard] = [new PassThrough(), []];
			new DevToolsConnection(new PassThrough(), input).browser.on('Said', (text) => heard.push(text));
			for (let at = 0; at < stream.length; at += size) input.emit('data', stream.subarray(at, at + size));
			assert.deepEqual(heard, texts);
		}
	});

	test('a message that is too large closes the connection before it is read', () => {
		const input = new PassThrough();
		const { closed } = new DevToolsConnection(new PassThrough(), input);
		input.emit('data', Buffer.from('d8185a7fffffff', 'hex'));
		assert.match(closed.reason.message, /too large/);
	});
});
