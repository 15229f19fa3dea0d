/** An endpoint is a method, an origin, a path with its ids masked, and for GraphQL the operation. */
import { z } from 'zod';
import { digestOf } from './content-digest.ts';

export const MAX_ENDPOINT_LENGTH = 300;
/** Of one render, and of one job. */
export const MAX_LISTED_ENDPOINTS = 200;
const HASH_LENGTH = 8;

/** A number, a hash, an escaped text, or a long word with a digit. A version such as `v2` is none. */
const ID = /^(?:\d+|[\da-f]{8,}|.*%.*|(?=.*\d).{8,})$/i;
/** A bundler puts a hash after a file's name. */
const HASHED_FILE = /^([a-z][a-z_.-]*?[.-])(?=[\w-]*[\dA-Z])[\w-]{8,}((?:\.[a-z]+)*\.(?:m?js|css))$/;
const EXTENSION = /\.[a-z][a-z\d]{0,4}$/i;

export function isId(segment: string): boolean {
	return ID.test(segment.replace(EXTENSION, ''));
}

/** As in `GET https://api.shop.example/products/*`, or `POST https://shop.example/graphql#Reviews`. */
export function endpointOf(method: string, url: URL, pageUrl: URL, operation?: string): string {
	// A slug looks like any word, but it is what the page's own path ends in.
	const pageSegments = (pageUrl.pathname + pageUrl.hash).split('/').filter(Boolean);
	const slug = pageSegments.length > 1 ? pageSegments.at(-1) : undefined;
	const segments = url.pathname.split('/').map((segment) => {
		if (HASHED_FILE.test(segment)) return segment.replace(HASHED_FILE, '$1*$2');
		const isMasked = isId(segment) || segment.replace(EXTENSION, '') === slug;
		return isMasked ? `*${EXTENSION.exec(segment)?.[0] ?? ''}` : segment;
	});
	const name = `${method} ${url.origin}${segments.join('/')}${operation ? `#${operation}` : ''}`;
	return name.length > MAX_ENDPOINT_LENGTH ? `${name.slice(0, MAX_ENDPOINT_LENGTH - 1)}*` : name;
}

/** For lists in which an endpoint only has to be recognised. */
export function hashOfEndpoint(endpoint: string): string {
	return digestOf(endpoint).slice(0, HASH_LENGTH);
}

export const endpointName = z.string().max(MAX_ENDPOINT_LENGTH);

/** How the scripts and data of one render answered. An endpoint that did both is in both lists. */
export const endpointReport = z.object({
	/** Hashes of those that gave a 2xx. */
	answered: z.array(z.string().length(HASH_LENGTH)).max(MAX_LISTED_ENDPOINTS),
	/** One that `isRefusal` gave a 401, 403 or 429. Visitors may be getting answers, so that never makes it dead. */
	failed: z.array(z.object({ endpoint: endpointName, isRefusal: z.boolean() })).max(MAX_LISTED_ENDPOINTS),
});

export type EndpointReport = z.infer<typeof endpointReport>;
