import type { CheckExplanation } from '../../protocol/checks.ts';
import { UNCHECKABLE_BECAUSE } from '../../protocol/inputs.ts';
import type { SlottedRow } from '../domain/row.ts';
import { maxRenderAgeOf, reasonToRender, type RenderReason } from '../domain/checks.ts';
import { countInputs } from './input-records.ts';
import type { PageHead } from '../domain/page.ts';
import type { Context } from '../sync/context.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { inputsOf } from '../changes/page-inputs.ts';
import { isRecalled } from '../deploys/trials.ts';

const REASONS: Record<RenderReason | 'recalled', string> = {
	'no-record': 'no record of its inputs is stored',
	requested: 'a render was asked for',
	invalidated: 'it was invalidated',
	changed: 'an input is said to have changed, and its last check may have gone by an older answer',
	troubled: 'its last job ended without a page',
	'too-old': 'its last full render is older than maxRenderAge by then',
	recalled: 'canaries passed it in a deploy that has since changed a page of its kind',
	...UNCHECKABLE_BECAUSE,
};

/** Null if the page is never checked. */
export async function explainChecks(
	context: Context,
	row: SlottedRow,
	page: PageHead | undefined,
): Promise<CheckExplanation | null> {
	const { options, clock, invalidations } = context;
	if (maxRenderAgeOf(options(), row.cacheKey) === 0) return null;
	const cause =
		reasonToRender(row, page, invalidations.current, options(), Math.max(clock.now(), row.nextRenderTime)) ??
		((await isRecalled(context, page)) && 'recalled');
	const { urls } = await inputsOf(context, row.cacheKey, page);
	return {
		next: cause ? 'render' : 'check',
		reason: cause
			? `Its next job is a full render, because ${REASONS[cause]}.`
			: 'Its next job is a check, and a full render only if an input has changed.',
		uncheckable: page?.uncheckable ?? null,
		inputs: countInputs(page?.inputs),
		inputUrls: [...new Set(urls.slice(1).map((url) => maskPasswords(url.replace(/[?#].*/s, ''))))],
		uncheckedBy: page?.uncheckedBy ?? null,
		rendersAvoided: page?.checksSinceRender ?? 0,
		savedByNoise: page?.checksWithNoise ?? 0,
		deploysPassed: page?.passedBy?.length ?? 0,
		lastFullRenderAt: page?.renderedAt ?? null,
		confirmedAt: page?.confirmedAt ?? page?.renderedAt ?? null,
	};
}
