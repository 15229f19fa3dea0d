/** Which of a page's requests are sent at all. */
import type { Protocol } from 'devtools-protocol';
import type { Job } from '../../client/index.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import { isAllowedHost } from '../renderer.ts';
import type { OptionalResource } from './options.ts';
import { lowerCased, type PausedRequest } from './paused-request.ts';
import { isKnownService } from './services.ts';

type ResourceType = Protocol.Network.ResourceType;

const OPTIONAL_TYPES: Partial<Record<ResourceType, OptionalResource>> = {
	Image: 'images',
	Media: 'media',
	TextTrack: 'media',
	Font: 'fonts',
};
/** A page can read nothing of these. */
const UNUSED_TYPES: ReadonlySet<ResourceType> = new Set(['Ping', 'Prefetch', 'Manifest', 'CSPViolationReport']);

export class Gate {
	readonly #job: Job;
	readonly #pageUrl: URL;
	readonly #load: readonly OptionalResource[];
	readonly #blocks: ((url: string) => boolean)[];
	readonly #hostsByRequest = new Map<string, string>();

	constructor(job: Job, load: readonly OptionalResource[]) {
		this.#job = job;
		this.#pageUrl = new URL(job.url);
		this.#load = load;
		this.#blocks = (job.render?.block ?? []).map(compilePattern);
	}

	isRefused({ resourceType: type, request }: PausedRequest, url: URL): boolean {
		// The file of an SVG's `<use>` has no type of its own.
		const isImage = type === 'Other' && lowerCased(request.headers).accept?.startsWith('image/');
		const optional = OPTIONAL_TYPES[isImage ? 'Image' : type];
		if (UNUSED_TYPES.has(type) || (optional && !this.#load.includes(optional))) return true;
		if (type === 'Other' && url.pathname === '/favicon.ico') return true;
		if (type === 'Document' && !isAllowedHost(this.#job, url)) return true;
		return isForLater(request.headers) || this.isBlocked(url);
	}

	isBlocked(url: URL): boolean {
		const { forCrawlers, keepScripts } = this.#job.render ?? {};
		if (this.#blocks.some((matches) => matches(url.href))) return true;
		return forCrawlers === true && !keepScripts && isKnownService(url, this.#pageUrl);
	}

	/** A crawler's URL could steer a redirect, so one must stay on its host or lead to an allowed one. */
	mayFollow({ requestId, redirectedRequestId }: PausedRequest, url: URL): boolean {
		this.#hostsByRequest.set(requestId, url.host);
		if (redirectedRequestId === undefined) return true;
		return this.#hostsByRequest.get(redirectedRequestId) === url.host || isAllowedHost(this.#job, url);
	}
}

/** A router that fetches the next page ahead says so in a header. */
function isForLater(headers: Protocol.Network.Headers): boolean {
	return Object.entries(headers).some(([name, value]) =>
		/prefetch/i.test(/purpose|^x-moz$/i.test(name) ? value : name),
	);
}
