/** What a host shows for a path that it cannot have. A page that shows the same has no content of its own. */
import { randomUUID } from 'node:crypto';
import { unescape } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { isId } from '../../protocol/endpoints.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import { hashRouteOf } from '../../protocol/normal-url.ts';
import type { Reading } from '../reading.ts';

/** How one URL came out. */
export interface Look {
	/** Unset unless it gave a page. */
	reading?: Reading;
	isWhole: boolean;
	redirectedTo?: string;
}

interface KeptLook extends Omit<Look, 'reading'> {
	signature?: string;
}

const MAX_REMEMBERED = 2000;
const KEPT_FOR_MS = 2 * MINUTE_MS;

export class MadeUpPaths {
	/** The same for all of this worker's probes, so that they can be shared. */
	readonly #word = `no-such-page-${randomUUID().slice(0, 8)}`;
	readonly #looks = new LRUCache<string, Promise<KeptLook>>({ max: MAX_REMEMBERED, ttl: KEPT_FOR_MS });
	readonly #lookAt: (job: Job) => Promise<Look>;

	constructor(lookAt: (job: Job) => Promise<Look>) {
		this.#lookAt = lookAt;
	}

	/** `lacksData` says that an API did not know the page, whose route may have a "not found" view of its own. */
	async isSoft404(job: Job, reading: Reading, lacksData: boolean): Promise<boolean> {
		const { namedPages = [] } = job.history ?? {};
		if (namedPages.length === 0 || routeOf(job.url) === '') return false;
		const signature = signatureOf(job.url, reading);
		const isAlike = async (url: string): Promise<boolean> => {
			const look = await this.#look(job, url);
			return look.isWhole && look.signature === signature;
		};
		if (
			!(await isAlike(withRoute(job.url, `/${this.#word}`))) &&
			!(lacksData && (await isAlike(this.#siblingOf(job.url))))
		)
			return false;
		// A site may show its home page for any path, and keep that page at another path than the root.
		const { redirectedTo } = await this.#look(job, new URL('/', job.url).href);
		if (redirectedTo !== undefined && routeOf(redirectedTo) === routeOf(job.url)) return false;
		for (const url of namedPages) {
			const named = await this.#look(job, url);
			if (named.isWhole && named.signature !== undefined && named.signature !== signature) return true;
		}
		return false;
	}

	/** For a page that lacks an endpoint. An error message, or a frame around nothing, is the same for any path. */
	async hasOwnText(job: Job, reading: Reading): Promise<boolean> {
		if (!/\p{L}/u.test(reading.ownText)) return false;
		if (routeOf(job.url) === '') return true;
		return (await this.#look(job, this.#siblingOf(job.url))).signature !== signatureOf(job.url, reading);
	}

	#siblingOf(url: string): string {
		const segments = routeOf(url).split('/');
		const isReplaced = (segment: string, place: number): boolean => place === segments.length - 1 || isId(segment);
		// A router may take only numbers for an id.
		const madeUp = (segment: string): string => (/^\d+$/.test(segment) ? '987654321' : this.#word);
		return withRoute(
			url,
			segments.map((segment, place) => (isReplaced(segment, place) ? madeUp(segment) : segment)).join('/'),
		);
	}

	#look(job: Job, url: string): Promise<KeptLook> {
		const key = JSON.stringify([url, job.deviceType, job.render]);
		const toKept = ({ reading, ...look }: Look): KeptLook => ({
			...look,
			signature: reading && signatureOf(url, reading),
		});
		if (!this.#looks.has(key)) {
			const history = job.history && { answering: [], dead: job.history.dead };
			const look = this.#lookAt({ ...job, url, history, check: undefined }).then(toKept);
			this.#looks.set(key, look);
			look.catch(() => this.#looks.delete(key));
		}
		return this.#looks.get(key)!;
	}
}

/** The path, or else the hash route, without a final slash. */
function routeOf(url: string): string {
	return (hashRouteOf(url).replace(/^#!?/, '') || new URL(url).pathname).replace(/\/+$/, '');
}

function withRoute(url: string, route: string): string {
	const [mark] = /^#!?/.exec(hashRouteOf(url)) ?? [];
	return new URL(mark ? new URL(url).pathname + mark + route : `/.${route}`, url).href;
}

/** A "not found" view may quote the path, or its last part. */
function signatureOf(url: string, { title, text }: Reading): string {
	const route = routeOf(url);
	const { search } = new URL(url);
	const last = route.slice(route.lastIndexOf('/') + 1);
	const echoes = route === '' ? [] : [route + search, route, last].flatMap((echo) => [echo, unescape(echo)]);
	const [quoted] = echoes.filter((echo) => echo.startsWith('/') && `${title} ${text}`.includes(echo));
	const whole = `${title}\n${text}`;
	// A short last part is also an ordinary word or number.
	const cut = quoted ? [quoted] : echoes.slice(-2).filter((echo) => echo.length >= 8 || whole.split(echo).length === 2);
	return digestOf(cut.reduce((rest, echo) => rest.replaceAll(echo, ''), whole).replace(/\s+/g, ' '));
}
