import type { RenderResult } from '../../protocol/results.ts';
import type { PageHead } from '../domain/page.ts';

type HistoryFields = Pick<PageHead, 'answered' | 'answeredWhole' | 'drawing' | 'partial' | 'warnings' | 'digests'>;

/** For the head of a page that is stored. Another renderer reports none of this, and the same content keeps what it had. */
export function historyAfter(result: RenderResult, before: PageHead | undefined, isSame: boolean): HistoryFields {
	const { endpoints, warnings, digests } = result;
	const partial = result.partial?.length ? result.partial : undefined;
	if (isSame && !endpoints && !digests && !partial) {
		const { answered, answeredWhole, drawing, partial, warnings, digests } = before!;
		return { answered, answeredWhole, drawing, partial, warnings, digests };
	}
	const lastWhole = before?.partial ? before.answeredWhole : before?.answered;
	return {
		answered: endpoints?.answered ?? lastWhole,
		answeredWhole: partial && lastWhole,
		drawing: partial ? before?.drawing : result.drawing,
		partial,
		warnings: warnings?.length ? warnings : undefined,
		digests,
	};
}
