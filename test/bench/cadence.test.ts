import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { evenHits } from '../../bench/queue-index/cadence/hits.ts';
import { fixedDaily } from '../../bench/queue-index/cadence/policies.ts';
import { replay } from '../../bench/queue-index/cadence/replay.ts';
import { parseTrace, readTrace } from '../../bench/queue-index/cadence/trace.ts';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { scratchFolder } from '../support/harper.ts';
import { seededRandom } from '../support/random.ts';
import { DAY, range } from '../support/samples.ts';

const FIRST_SECOND = 1_700_000_000;
const lineOf = (name, day) => `${name}\t${FIRST_SECOND + Math.round(day * 86_400)}`;

/** One page in ten changes every five days or so, and the others hardly ever. */
function drawLines(pages) {
	const random = seededRandom(1);
	return range(pages).flatMap((page) => {
		const days = range(600).filter((day) => day === 0 || random() < (page % 10 === 0 ? 0.2 : 0.002));
		return days.map((day) => lineOf(`café/${page}`, day + random()));
	});
}

describe('the replay of a trace', () => {
	const folder = scratchFolder();
	after(() => rmSync(folder, { recursive: true }));
	const lines = drawLines(100);
	const text = `${lines.join('\n')}\n`;
	function save(bytes, name = 'trace.tsv') {
		writeFileSync(join(folder, name), bytes);
		return join(folder, name);
	}
	const main = join(PACKAGE_DIRECTORY, 'dist/bench/queue-index/main.js');
	const bench = (...flags) =>
		promisify(execFile)(process.execPath, [main, '--out', folder, '--only', 'cadence', ...flags]);

	it("gains on the baseline with no more renders, and prints Nutch's rule beside it", async () => {
		const { cadence } = JSON.parse((await bench('--trace', save(gzipSync(text), 'trace.tsv.gz'), '--json')).stdout);
		assert.ok(cadence.even.gain > 1.8 && cadence.zipf.gain > cadence.even.gain, JSON.stringify(cadence));
		for (const { renders } of [cadence.even, cadence.zipf]) assert.ok(renders > 0.9 && renders <= 1, `${renders}`);
		assert.ok(cadence.nutch.even.gain > 1 && cadence.nutch.even.renders < 0.9);
	});

	it('scores the time from a change to the next render, in the last 365 days alone', () => {
		const changes = [100, ...range(300).map((index) => 240 + index * 1.1), 600];
		const trace = parseTrace([0, ...changes].map((day) => lineOf('old', day)).join('\n') + `\n${lineOf('young', 590)}`);
		const { staleMs, renders } = replay(trace, evenHits(1), seededRandom(1), fixedDaily);
		assert.deepEqual([staleMs.length, Math.round(renders * 365)], [1, 365]);
		// The changes fall evenly over the day, so each waits half a day on average.
		assert.ok(Math.abs(staleMs[0] / DAY / 300 - 0.5) < 0.06, `${staleMs[0] / DAY} days`);
	});

	it('reads a file as editors and spreadsheets save it', async () => {
		const clean = await readTrace(save(text));
		const variants = {
			'a byte-order mark and CRLF': `\uFEFF${lines.join('\r\n')}`,
			'CR alone': lines.join('\r'),
			'UTF-16': Buffer.from(`\uFEFF${text}`, 'utf16le'),
			'blank lines, trailing tabs and another order': `\n${lines.toReversed().join('\t\n\n')}`,
			'a header': `page\tunix seconds\n${text}`,
			'gzip under a plain name': gzipSync(text),
		};
		for (const [name, bytes] of Object.entries(variants)) assert.deepEqual(await readTrace(save(bytes)), clean, name);
	});

	it('names what is wrong with a file', async () => {
		const faults = [
			['', /it is empty/],
			[`${lines[0]}\na,1700000000`, /line 2 is not a page, a tab and unix seconds: "a,1700000000"/],
			['a,1700000000', /line 1 is not a page, a tab/],
			['a\t1.7E+09', /line 1 is not a page, a tab/],
			['a\t1700000000000', /line 1 has 1700000000000, which is too large for seconds/],
			[lineOf('a', 0), /no page was created 548 days or more before/],
			[`${lineOf('a', 0)}\n${lineOf('b', 600)}`, /no page that is old enough changed in its last 365 days/],
			[gzipSync(text).subarray(0, 500), /unexpected end of file/],
		];
		for (const [bytes, message] of faults) await assert.rejects(readTrace(save(bytes)), message);
		await assert.rejects(bench('--trace', join(folder, 'missing.tsv')), {
			code: 1,
			stdout: /FAILED cadence: Cannot replay .*missing\.tsv: ENOENT/,
		});
	});
});
