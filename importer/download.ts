/** Node's `fetch` would decompress for us, and so without our limits. */
import type { LookupAddress } from 'node:dns';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { hostOfUrl } from '../protocol/cache-key.ts';
import { messageOf, quote } from '../protocol/errors.ts';
import { headersForHost, type HostHeader } from '../protocol/host-headers.ts';
import { resolveLocation } from '../protocol/location.ts';
import { REAL_NETWORK, type Network } from './addresses.ts';
import { UnreadableFile } from './finding.ts';
import {
	DOWNLOAD_WAIT_MS_PER_BYTE,
	FREE_DOWNLOAD_WAIT_MS,
	MAX_DOWNLOAD_WAIT_MS,
	MAX_REDIRECTS,
	IDLE_TIMEOUT_MS,
} from './limits.ts';
import type { OpenFile } from './read-file.ts';

const REDIRECTS: ReadonlySet<number | undefined> = new Set([301, 302, 303, 307, 308]);
const HEADERS = { 'user-agent': 'harper-render-sweep', accept: '*/*', 'accept-encoding': 'gzip' };

export interface Validators {
	etag?: string;
	lastModified?: string;
}

export interface DownloadRules {
	/** The source that led here. Its credentials go to its own origin alone. */
	root: URL | undefined;
	/** The hosts that may be asked besides that of `root`. `*` means any, but opens no private address. */
	allowHosts: readonly string[];
	hostHeaders?: readonly HostHeader[];
	signal?: AbortSignal;
	/** Whether a file from a public address led here. */
	isFromPublic?: boolean;
	network?: Network;
}

/** It has no `bytes` if the file has not changed. `isPublic` means that it, or what led to it, is on a public address. */
export type Download = { isPublic: boolean } & ((OpenFile & { validators: Validators }) | { bytes?: undefined });

export function withoutCredentials(url: URL): string {
	return Object.assign(new URL(url), { username: '', password: '', hash: '' }).href;
}

export async function download(
	address: string,
	known: Validators | undefined,
	rules: DownloadRules,
): Promise<Download> {
	const { network = REAL_NETWORK } = rules;
	let isPublic = rules.isFromPublic ?? false;
	let url = new URL(address);
	for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
		const subject = redirects > 0 ? `redirects to ${quote(withoutCredentials(url))}, which is` : 'is';
		const host = allowedHost(url, subject, rules);
		const addresses = await network.resolve(url.hostname.replace(/^\[|\]$/g, '')).catch(cannotFetch);
		if (isPublic && !rules.allowHosts.includes(host) && !addresses.every((one) => network.isPublic(one.address))) {
			throw new UnreadableFile(
				`${subject} on a private address, and a public file led there; allow ${quote(host)} by name to follow it`,
			);
		}
		isPublic ||= addresses.some((one) => network.isPublic(one.address));
		const response = await get(url, addresses, known, rules).catch(cannotFetch);
		const { statusCode, headers } = response;
		if (statusCode === 200) {
			return {
				isPublic,
				bytes: bodyOf(response),
				byteLength: Number(headers['content-length']) || undefined,
				url: withoutCredentials(url),
				charset: /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1],
				validators: { etag: headers.etag, lastModified: headers['last-modified'] },
				close: () => void response.destroy(),
			};
		}
		response.destroy();
		if (statusCode === 304 && known) return { isPublic };
		const location = resolveLocation(headers.location, url.href);
		if (!REDIRECTS.has(statusCode) || !location) {
			throw new UnreadableFile(`answered ${statusCode} ${http.STATUS_CODES[statusCode ?? 0] ?? ''}`.trim());
		}
		url = location;
	}
	throw new UnreadableFile(`redirects more than the limit of ${MAX_REDIRECTS} times`);
}

/** Another port counts as another host, but a move from http to https does not. */
function allowedHost(url: URL, subject: string, { root, allowHosts }: DownloadRules): string {
	const host = hostOfUrl(url.href);
	if (host === undefined) throw new UnreadableFile(`${subject} not an http or https URL`);
	if (url.host === root?.host || allowHosts.includes('*') || allowHosts.includes(host)) return host;
	throw new UnreadableFile(`${subject} on another host; allow ${quote(host)} to follow it`);
}

function cannotFetch(error: NodeJS.ErrnoException): never {
	throw new UnreadableFile(`cannot be fetched: ${error.message || error.code}`);
}

/** Connects anew, and to the very addresses that were checked, since a name may resolve otherwise the next time. */
function get(
	url: URL,
	addresses: LookupAddress[],
	known: Validators | undefined,
	rules: DownloadRules,
): Promise<IncomingMessage> {
	const { root, hostHeaders = [], signal } = rules;
	const headers: OutgoingHttpHeaders = { ...HEADERS, ...headersForHost(hostHeaders, url) };
	if (known?.etag) headers['if-none-match'] = known.etag;
	if (known?.lastModified) headers['if-modified-since'] = known.lastModified;
	const target = new URL(url);
	if (root?.username && url.origin === root.origin) [target.username, target.password] = [root.username, root.password];
	const lookup: LookupFunction = (_host, { all }, done) =>
		process.nextTick(() => done(null, all ? addresses : addresses[0].address, addresses[0].family));
	const options = { headers, signal, lookup, agent: false };
	return new Promise((resolve, reject) => {
		const request = (url.protocol === 'https:' ? https : http).get(target.href, options, (response) => {
			clearTimeout(timer);
			resolve(response);
		});
		const timer = setTimeout(() => request.destroy(idleTimeoutError()), IDLE_TIMEOUT_MS);
		request.on('error', (error) => {
			clearTimeout(timer);
			reject(error);
		});
	});
}

/** Only the time spent waiting for the server counts, not the time that our own writes take. */
async function* bodyOf(response: IncomingMessage): AsyncIterable<Buffer> {
	const chunks: AsyncIterator<Buffer> = response[Symbol.asyncIterator]();
	let waitedMs = 0;
	let byteLength = 0;
	while (waitedMs < Math.min(MAX_DOWNLOAD_WAIT_MS, FREE_DOWNLOAD_WAIT_MS + byteLength * DOWNLOAD_WAIT_MS_PER_BYTE)) {
		const askedAt = Date.now();
		const timer = setTimeout(() => response.destroy(idleTimeoutError()), IDLE_TIMEOUT_MS);
		const next = await chunks
			.next()
			.catch((error: unknown) => Promise.reject(new UnreadableFile(`the download was cut short: ${messageOf(error)}`)))
			.finally(() => clearTimeout(timer));
		if (next.done) return;
		waitedMs += Date.now() - askedAt;
		byteLength += next.value.length;
		yield next.value;
	}
	throw new UnreadableFile(
		`passed its download deadline, with ${byteLength} bytes in ${Math.round(waitedMs / 1000)} seconds`,
	);
}

function idleTimeoutError(): Error {
	return new Error(`the server sent nothing for ${IDLE_TIMEOUT_MS / 1000} seconds`);
}
