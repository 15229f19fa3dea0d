import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { renderJob } from '../../client/worker/rendering.ts';
import { resultSchema } from '../../protocol/results.ts';
import { Rig } from '../support/rig.ts';
import { DAY, keyOf, MIDNIGHT } from '../support/samples.ts';

async function storedSummary(...reports) {
	const rig = await Rig.start();
	await rig.schedule('page', { nextRenderTime: MIDNIGHT });
	for (const { result, content } of reports) {
		const { id: _id, ...fields } = resultSchema.parse(result);
		await rig.report(rig.claim(), { ...fields, content });
		await rig.advance(DAY);
	}
	return (await rig.store.pages.read(keyOf('page'))).summary;
}

const reportOf = (rendering) =>
	renderJob({ render: () => rendering, timeoutMs: 10_000 }, { id: 'a' }, new AbortController().signal);

describe('a summary that comes with a result', () => {
	const html = `<title>Café</title><p>${'Tea and cake. '.repeat(20)}`;

	for (const [name, rendering] of Object.entries({
		text: html,
		'Latin-1 under a 304': { statusCode: 304, content: new Uint8Array(Buffer.from(html, 'latin1')) },
		JSON: { headers: { 'Content-Type': 'application/json' }, content: '{"a":"<title>b</title>"}' },
	})) {
		test(`is, from our worker, what the node makes of ${name}`, async () => {
			const { result, content } = await reportOf(rendering);
			assert.deepEqual(result.summary, await storedSummary({ result: { ...result, summary: undefined }, content }));
		});
	}

	test('is stored in place of parsing the page, and the guard goes by it', async () => {
		const [first, second] = await Promise.all([html, `${html}More.`].map(reportOf));
		first.result.summary = { title: 'Sent', textLength: 5000, fingerprint: 7 };
		assert.deepEqual(await storedSummary(first, second), first.result.summary);
	});

	test('does not excuse content that is damaged', async () => {
		const { result, content } = await reportOf(html);
		await assert.rejects(storedSummary({ result, content: content.subarray(0, -9) }), { status: 400 });
	});
});
