/** Writes the account of a visit. */
import { fitsInResult, type Account, type RequestAccount } from '../../protocol/account.ts';
import type { Secrets } from '../checks/credentials.ts';
import { causeOf, type Evidence } from './failures.ts';
import { statusOf, type PageRequest } from './traffic.ts';

const MAX_REQUESTS = 500;
const MAX_WAITS = 10;
const MAX_TEXT_LENGTH = 300;
/** A long part of a path may be a key. A file's name is none. */
const LONG_SEGMENT = /(?<=\/)(?=[\w=~-]*\d)[\w=~-]{24,}(?=[/\s#]|$)/g;

/** Adds up the time that a render spends on each thing. */
export class WaitLog {
	readonly startedAt = performance.now();
	awaited = 'the document';
	#since = this.startedAt;
	readonly #totals = new Map<string, number>();

	/** The time so far went to what was awaited until now. */
	turnTo(awaited: string): void {
		const now = performance.now();
		this.#totals.set(this.awaited, (this.#totals.get(this.awaited) ?? 0) + now - this.#since);
		[this.awaited, this.#since] = [awaited, now];
	}

	read(): Pick<Account, 'durationMs' | 'waits'> {
		this.turnTo(this.awaited);
		const waits = [...this.#totals].map(([what, ms]) => ({ for: what, ms: Math.round(ms) }));
		const longest = waits.toSorted((one, other) => other.ms - one.ms).slice(0, MAX_WAITS);
		return { durationMs: Math.round(this.#since - this.startedAt), waits: longest };
	}
}

export function writeAccount(evidence: Evidence, log: WaitLog, secrets: Secrets): Account {
	const { requests, parts, state } = evidence;
	const clean = (text: string): string => withoutSecrets(text, secrets).slice(0, MAX_TEXT_LENGTH);
	const toAccount = (request: PageRequest): RequestAccount => {
		const { method, url, graphql, type, startedAt, endedAt } = request;
		const statusCode = statusOf(request);
		return {
			method,
			url: clean(url.origin + url.pathname),
			operation: graphql?.operation,
			type: type.toLowerCase(),
			part: parts.of(request),
			statusCode,
			error: (statusCode ?? 0) < 400 ? causeOf(request, evidence) : undefined,
			startMs: Math.round(startedAt - log.startedAt),
			durationMs: endedAt === undefined ? undefined : Math.round(endedAt - startedAt),
		};
	};
	const { durationMs, waits } = log.read();
	const listed = requests.filter(({ url }) => url.protocol !== 'blob:').map(toAccount);
	const account = {
		durationMs,
		waits: waits.map((wait) => ({ ...wait, for: clean(wait.for) })),
		requests: listed,
		errors: state?.errors.map(clean) ?? [],
	};
	return withFewerRequests(account, MAX_REQUESTS);
}

export function withoutSecrets(text: string, secrets: Secrets): string {
	return secrets.mask(text).replace(LONG_SEGMENT, '*');
}

/** The account as a result may carry it. */
export function shortened(account: Account): Account {
	let short = account;
	while (!fitsInResult(short) && short.requests.length > 0) {
		short = withFewerRequests(short, Math.floor(0.75 * short.requests.length));
	}
	return fitsInResult(short) ? short : { ...short, waits: [], errors: short.errors.slice(0, 1) };
}

/** Those that failed are the last to go, and those that were never sent the first. */
function withFewerRequests(account: Account, count: number): Account {
	const { requests, moreRequests = 0 } = account;
	if (requests.length <= count) return account;
	const weightOf = ({ part, error, statusCode = 0, type }: RequestAccount): number => {
		if (part === 'refused' || part === 'ignored') return 0;
		return error || statusCode >= 400 ? 3 : type === 'script' || type === 'stylesheet' ? 1 : 2;
	};
	const kept = new Set(requests.toSorted((one, other) => weightOf(other) - weightOf(one)).slice(0, count));
	return {
		...account,
		requests: requests.filter((one) => kept.has(one)),
		moreRequests: moreRequests + requests.length - count,
	};
}
