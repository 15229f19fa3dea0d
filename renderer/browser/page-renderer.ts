/** From a job to its result: visit the page, judge what came of that, and record what it was made from. */
import type { Job, Rendering } from '../../client/index.ts';
import type { Account } from '../../protocol/account.ts';
import type { Checker } from '../checks/checker.ts';
import { Secrets } from '../checks/credentials.ts';
import { describeContent } from '../reading.ts';
import { withVerdict } from '../verdict.ts';
import { WaitLog, withoutSecrets, writeAccount } from './account.ts';
import { reportEndpoints } from './failures.ts';
import { Ingredients, type Provenance } from './ingredients.ts';
import { MadeUpPaths, type Look } from './made-up-paths.ts';
import { statusOf } from './traffic.ts';
import type { Errand, Visits } from './visits.ts';
import { examine, judge } from './wholeness.ts';

export interface Outcome {
	rendering: Rendering;
	/** In full. It is written only if it is asked for. */
	account(): Account;
}

const SOFT_404 = { outcome: 'non-indexable', statusCode: 404, reason: 'soft-404' } as const;
/** Several pages may wait for the look at one made-up path, so it ends with none of their jobs. */
const LOOK_MS = 30_000;

export class PageRenderer {
	readonly #visits: Visits;
	readonly #checker: Checker;
	readonly #ingredients: Ingredients;
	readonly #madeUpPaths = new MadeUpPaths((job) => this.#lookAt(job));

	constructor(visits: Visits, checker: Checker) {
		this.#visits = visits;
		this.#checker = checker;
		this.#ingredients = new Ingredients(checker);
	}

	async render(errand: Errand): Promise<Outcome> {
		const { job, signal, waits } = errand;
		const findings = examine(job, await this.#visits.see(errand));
		const { sighting, failures, reading, drawing } = findings;
		const { html, requests, document } = sighting;
		const secrets = new Secrets(sighting.exchanges, this.#checker.caller);
		const endpoints = document && { endpoints: reportEndpoints(sighting, failures) };
		const toOutcome = (rendering: Rendering, { atFault, remedy }: Omit<Provenance, 'fields'> = {}): Outcome => ({
			rendering: { ...rendering, ...endpoints },
			account: () => ({ ...writeAccount(sighting, waits, secrets), atFault, remedy }),
		});

		const judgement = await judge(job, findings, () => this.#madeUpPaths.hasOwnText(job, reading!));
		const { error, partial } = judgement;
		const refused = job.history && html !== undefined && { refusedHtml: html };
		if (error) return toOutcome({ outcome: 'error', error: withoutSecrets(error, secrets), ...refused }, judgement);
		if (sighting.rendering.outcome !== undefined) return toOutcome(sighting.rendering);

		waits.turnTo('what its host shows for a made-up path');
		const lacksData = requests.some((request) => request.hops.at(-1)?.kind === 'data' && statusOf(request) === 404);
		if (reading && !partial && (await this.#madeUpPaths.isSoft404(job, reading, lacksData))) {
			return toOutcome(withVerdict(job, { ...sighting.rendering, statusCode: 404 }, SOFT_404));
		}
		const page = {
			...sighting.rendering,
			...(reading && { ...describeContent(html!, reading, job.url), drawing }),
			...(partial && { partial }),
		};
		if (!job.check) return toOutcome(page, judgement);
		waits.turnTo('the record of its inputs');
		const provenance = await this.#ingredients.record(job, findings, secrets, signal);
		return toOutcome({ ...page, ...provenance.fields }, provenance.fields.uncheckable ? provenance : judgement);
	}

	async #lookAt(job: Job): Promise<Look> {
		const sighting = await this.#visits.see({
			job,
			signal: AbortSignal.timeout(2 * LOOK_MS),
			freshness: { notBefore: 0, trustsValidators: true },
			waits: new WaitLog(),
			deadline: performance.now() + LOOK_MS,
		});
		const { outcome, redirectedTo } = sighting.rendering;
		const findings = examine(job, sighting);
		const { error, partial } = await judge(job, findings, async () => true);
		const isWhole = !error && !partial && outcome !== 'error';
		return { reading: redirectedTo ? undefined : findings.reading, isWhole, redirectedTo };
	}
}
