import type { Render, Rendering } from '../../client/index.ts';
import { assertAllowedHost, type RecordingRender } from '../renderer.ts';
import type { Caller } from './ask-again.ts';
import { Checker } from './checker.ts';
import { LastVisits } from './recency.ts';
import { recordedInputs, withRecord, withVerdictOfCheck } from './record.ts';

/** Opens a page in the browser only if an input in its record has changed, and reports the new record. */
export function withChecks(render: RecordingRender, caller: Caller): Render {
	const checker = new Checker(caller);
	const visits = new LastVisits();
	return (job, signal) =>
		visits.during(job, async (lastEndedAt): Promise<Rendering> => {
			assertAllowedHost(job);
			// A render may have been asked for because of a deploy, so it uses nothing from before it came due.
			const notBefore = Math.max(job.dueAt, lastEndedAt);
			const inputs = recordedInputs('browser', job);
			if (!inputs) return withRecord(await render(job, signal, notBefore), 'browser', job);
			const changed = await checker.findChanged(job, inputs, signal, lastEndedAt);
			if (!changed && !job.check?.verify) return { outcome: 'unchanged' };
			// The browser may hold the old copy of the script or style that has changed.
			const isAsset = changed?.kind === 'script' || changed?.kind === 'style';
			const rendering = await render(job, signal, isAsset ? Date.now() : notBefore);
			return withVerdictOfCheck(withRecord(rendering, 'browser', job), job, changed);
		});
}
