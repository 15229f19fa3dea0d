/** Tasks for pages that have a record of their inputs. */
import type { InputRecord } from '../../../protocol/inputs.ts';
import { indexNewInputs, lastMissedChange } from '../../../plugin/changes/new-inputs.ts';
import { toJobId } from '../../../plugin/domain/job-id.ts';
import { completeJobs, type JobReport } from '../../../plugin/jobs/complete-jobs.ts';
import { check, checkCount, cpuMs } from './measuring.ts';
import { makeDue } from './page-tasks.ts';
import { bundleOf, dataOf, idOf, idsFrom, keyOf, rowAt } from './rows.ts';
import { gzippedPage } from './sample-pages.ts';
import type { Site } from './site.ts';

const JOBS_PER_CLAIM = 100;
const SHARED_INPUTS = 10;
const HEADERS = { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' };

interface Pass {
	start: number;
	end: number;
	/** Without one, every result is `unchanged`. */
	page?: { version: number; bytes: number };
}

/** Makes these rows due, and ends a job for each. Resolves to the CPU time, and to how often the index was used. */
export async function passWithRecords(site: Site, { start, end, page }: Pass): Promise<{ ms: number; uses: number }> {
	const { context } = await site.supervisor().whenReady();
	const { store } = context;
	const { inputIndex } = store;
	const resultOf = (key: string): Omit<JobReport, 'id'> => {
		if (!page) return { outcome: 'unchanged' };
		const record = recordOf(idOf(key), page.version);
		return { outcome: 'rendered', headers: HEADERS, content: gzippedPage(page.version, page.bytes), record };
	};
	await makeDue(site, end, start);
	let uses = 0;
	store.inputIndex = {
		...inputIndex,
		read: (keys) => (uses++, inputIndex.read(keys)),
		write: (entries) => (uses++, inputIndex.write(entries)),
	};
	const before = cpuMs();
	for (let left = end - start; left > 0;) {
		const grants = await context.claims.claim({ limit: Math.min(left, JOBS_PER_CLAIM), waitMs: 30_000 });
		check(grants.length > 0, 'a due row was not granted');
		const results = grants.map(({ token, key }) => ({ ...resultOf(key), id: toJobId(token, key) }));
		const statuses = await completeJobs(context, results);
		checkCount('accepted results', statuses.filter((status) => status === 'accepted').length, grants.length);
		left -= grants.length;
	}
	store.inputIndex = inputIndex;
	return { ms: cpuMs() - before, uses };
}

/** Does only what results do for the index. With `deploy`, each page has new scripts and a new URL for its data. */
export async function cpuOfIndexing(site: Site, { end, deploy }: { end: number; deploy?: number }): Promise<number> {
	const { context } = await site.supervisor().whenReady();
	const { store, invalidations, clock } = context;
	const pages = await Promise.all(idsFrom(0, end).map((id) => store.pages.read(keyOf(id))));
	const jobs = pages.map((page, id) => ({
		findings: { key: keyOf(id), row: rowAt(id, clock.now()), page, invalidations: invalidations.current },
		result: { id: '', outcome: 'rendered' as const, record: recordOf(id, 0, deploy) },
	}));
	const before = cpuMs();
	const indexing = jobs.map(async ({ findings, result }) => {
		const added = await indexNewInputs(context, findings, result, clock.now());
		if (added.length > 0) await lastMissedChange(context, findings, result, added, clock.now());
	});
	await Promise.all(indexing);
	return cpuMs() - before;
}

function recordOf(id: number, version: number, deploy = 0): InputRecord {
	const scripts = idsFrom(0, SHARED_INPUTS).map((index) => bundleOf(index, deploy));
	return {
		settings: 'benchmark',
		inputs: [
			{ kind: 'document', digest: 'the-shell' },
			...scripts.map((url) => ({ url, kind: 'script' as const, digest: 'a-script' })),
			{ url: dataOf(id, deploy), kind: 'data', digest: `${id} ${version}` },
		],
	};
}
