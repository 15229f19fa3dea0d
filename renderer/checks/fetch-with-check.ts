import type { Job, Render, Rendering } from '../../client/index.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';
import type { Input } from '../../protocol/inputs.ts';
import { fetchPage, FETCH_HEADERS } from '../fetch-page.ts';
import { ask, type Answer } from '../http.ts';
import { describeContent, readPage } from '../reading.ts';
import { isHtml } from '../verdict.ts';
import { Checker } from './checker.ts';
import { fingerprint, noiseOf } from './fingerprint.ts';
import { recordOf, toRecord, unchanged, withVerdictOfCheck } from './record.ts';

const DOCUMENT = { kind: 'document' } as const;

/** A fetched page has one input, so a single request is both its check and its render. */
export function fetchWithChecks(hostHeaders: readonly HostHeader[]): Render {
	const checker = new Checker({ hostHeaders, ask });
	return async (job, signal): Promise<Rendering> => {
		const [before] = recordOf('fetch', job)?.inputs ?? [];
		const { verify = false, maxAgeMs } = job.check ?? {};
		const isTrusted = before && !checker.liars.has(before, job.url) && maxAgeMs === undefined;
		const { answer, ...fetched } = await fetchPage(job, signal, {
			hostHeaders,
			known: isTrusted && !verify ? before : undefined,
		});
		if (fetched.outcome === 'unchanged') return unchanged(job);
		if (!answer || !job.check) return before ? withVerdictOfCheck(fetched, job, before) : fetched;
		if (!before) return withRecord(job, fetched, answer, checker, []);

		const now = fingerprint(answer, DOCUMENT);
		const asked = { ...before, headers: FETCH_HEADERS };
		const hadNoise =
			now.digest !== before.digest && (await checker.isNoise({ job, signal }, asked, noiseOf(answer, before)));
		const isSame = hadNoise || now.digest === before.digest;
		if (isSame && !verify) return unchanged(job, { hadNoise });
		return withVerdictOfCheck(withRecord(job, fetched, answer, checker, [before]), job, isSame ? undefined : before);
	};
}

function withRecord(job: Job, page: Rendering, answer: Answer, { liars }: Checker, before: Input[]): Rendering {
	const html = isHtml(answer.headers) ? answer.body.toString() : undefined;
	const reading = html === undefined ? undefined : readPage(html, true);
	const inputs = liars.review([{ ...DOCUMENT, ...fingerprint(answer, DOCUMENT, reading?.shown) }], before, job.url);
	// Text in another encoding has lost its special characters here, so a change of those would pass for none.
	const isReadable = reading !== undefined && !html!.includes('\uFFFD');
	return {
		...page,
		...(isReadable && describeContent(html!, reading, job.url)),
		...toRecord('fetch', job, { inputs }),
	};
}
