import type { Bench } from '../bench.ts';
import type { Corpus, FreshFigures } from '../corpus.ts';
import type { Measurement } from '../report/report.ts';
import { measureAdaptiveRate, measureCadence } from './cadence.ts';
import { measureChanged } from './changed.ts';
import { measureChecks } from './checks.ts';
import { measureDecay, traceDecay } from './decay.ts';
import { measureFootprint } from './footprint.ts';
import { measureFreshness } from './freshness.ts';
import { measureGrants } from './grants.ts';
import { measureImport } from './import.ts';
import { measureExplain, measureStatus, measureWaking } from './latency.ts';
import { measureMemory } from './memory.ts';
import { measureMonth } from './month.ts';
import { measurePages } from './pages.ts';
import { measureAgainstRelease } from './release.ts';
import { measureRendering } from './rendering.ts';
import { measureRules } from './rules.ts';
import { measureResults } from './results.ts';
import { measureScale } from './scale.ts';
import { measureServing } from './serving.ts';
import { askStorage, measureStorage } from './storage.ts';
import { measureColdStart, measureSweep } from './sweep.ts';
import { measureBatches, measureDashboard, measureJobResults, measureSingleClaims } from './throughput.ts';
import { measureInvalidation, measureMostHitFirst, measureRuleEdit } from './walks.ts';

/** Either kind throws `Missing` to be skipped. */
type Section = (bench: Bench) => Promise<Measurement[]>;
type CorpusSection = (bench: Bench, corpus: Corpus) => Promise<Measurement[]>;

/** These come first, while no server competes with them. */
export const LONE_SECTIONS: Record<string, Section> = {
	memory: measureMemory,
	grants: measureGrants,
	freshness: measureFreshness,
	cadence: measureCadence,
	import: measureImport,
	rendering: measureRendering,
	month: measureMonth,
	results: measureResults,
	changed: measureChanged,
	checks: measureChecks,
	serving: measureServing,
	release: measureAgainstRelease,
	footprint: measureFootprint,
};

/** A start sets off the plugin's slow count of invalid rows, so the sections that restart it come last. */
export const CORPUS_SECTIONS: Record<string, CorpusSection> = {
	storage: measureStorage,
	sweep: measureSweep,
	decay: measureDecay,
	status: measureStatus,
	explain: measureExplain,
	pages: measurePages,
	wake: measureWaking,
	batches: measureBatches,
	adaptive: measureAdaptiveRate,
	dashboard: measureDashboard,
	claims: measureSingleClaims,
	'job-result': measureJobResults,
	rules: measureRules,
	cold: measureColdStart,
	scale: measureScale,
	'most-hit': measureMostHitFirst,
	'rule-edit': measureRuleEdit,
	invalidate: measureInvalidation,
};

/** A corpus that is kept gets its fresh curve in any case, since a later run cannot go back for it. */
export async function measureFresh(bench: Bench, corpus: Corpus): Promise<FreshFigures> {
	const { plan, progress } = bench;
	const fail = (error: unknown): undefined => bench.fail('the fresh corpus', error);
	progress.begin('measuring the fresh corpus');
	const storage = plan.only.includes('storage') ? await askStorage(corpus).catch(fail) : undefined;
	const decay =
		plan.only.includes('decay') || plan.root !== undefined ? await traceDecay(corpus).catch(fail) : undefined;
	return { storage, decay };
}
