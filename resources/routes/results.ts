import { HttpError } from '../../protocol/errors.ts';
import { describeIssues } from '../../protocol/fields.ts';
import { MAX_CONTENT_BYTES, MAX_METADATA_BYTES, MAX_RESULT_TEXT_LENGTH } from '../../protocol/limits.ts';
import { api } from '../../plugin/api.ts';
import { parseFrame } from '../framing.ts';
import { readBody, type HttpResponse } from '../http.ts';
import { resultSchema, resultsRequest } from '../../protocol/results.ts';
import { jsonRoute, type Route } from '../route.ts';
import { dropOrphans, lastWholePage, page, pageReport, refusedPage } from './page.ts';

const results = jsonRoute({
	method: 'POST',
	access: 'renderer',
	summary: 'Report how jobs went, without content',
	input: resultsRequest,
	async handle({ results: given }) {
		const parsed = given.map((result) => resultSchema.safeParse(result));
		const sound = parsed.flatMap(({ data }) => data ?? []);
		if (sound.length === 0 && parsed[0]?.error)
			throw new HttpError(400, `results[0]: ${describeIssues(parsed[0].error)}`);
		const statuses = (await api.complete(sound)).values();
		return {
			results: parsed.map(({ data, error }, index) =>
				data
					? { id: data.id, status: statuses.next().value }
					: { id: idOf(given[index]), status: 'rejected', reason: describeIssues(error) },
			),
		};
	},
});

const jobResult: Route = {
	method: 'POST',
	access: 'renderer',
	summary: 'Report one job: x-metadata-size bytes of JSON, then the content',
	async answer({ request }): Promise<HttpResponse> {
		const body = await readBody(request, MAX_METADATA_BYTES + MAX_CONTENT_BYTES);
		const { result, content } = parseFrame(body, request.headers.get('x-metadata-size'));
		const status = await api.completeWithContent({ ...result, content });
		// The stock renderer backs off from a node that answers anything else, even to a stale result.
		return { status: 204, headers: { 'x-result-status': status } };
	},
};

function idOf(result: unknown): string | null {
	const id = (result as { id?: unknown } | null)?.id;
	return typeof id === 'string' ? id.slice(0, MAX_RESULT_TEXT_LENGTH) : null;
}

export const RESULT_ROUTES: Record<string, Route> = {
	results,
	job_result: jobResult,
	page,
	page_report: pageReport,
	refused_page: refusedPage,
	last_whole_page: lastWholePage,
	drop_orphans: dropOrphans,
};
