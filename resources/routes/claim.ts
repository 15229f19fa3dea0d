import { z } from 'zod';
import { claimRequest, leasesRequest } from '../../protocol/jobs.ts';
import { api } from '../../plugin/api.ts';
import { hasHungUp, whenHangUpsAreRead, type HarperRequest } from '../http.ts';
import { jsonRoute, type Route } from '../route.ts';

const DEFAULT_LIMIT = 20;

const claim = jsonRoute({
	method: 'POST',
	access: 'renderer',
	summary: 'Lease the most urgent due pages',
	input: claimRequest,
	async handle({ limit = DEFAULT_LIMIT, waitMs, checks, history }, { request }) {
		await whenHangUpsAreRead();
		const isGone = (): boolean => hasHungUp(request);
		const worker = workerOf(request);
		const callbackOrigin = api.options().callbackOrigin ?? `${request.protocol}://${request.host}`;
		return api.claim({ limit, waitMs, isGone, worker, checks, history }, callbackOrigin);
	},
});

const extend = jsonRoute({
	method: 'POST',
	access: 'renderer',
	summary: 'Give leases a whole leaseTime from now',
	input: leasesRequest,
	handle: async ({ ids }) => ({ results: await api.extend(ids) }),
});

const release = jsonRoute({
	method: 'POST',
	access: 'renderer',
	summary: 'Hand jobs back unrendered, without using up an attempt',
	input: leasesRequest,
	handle: async ({ ids }) => ({ results: await api.release(ids) }),
});

const presence = jsonRoute({
	method: 'POST',
	access: 'renderer',
	summary: 'Wait 20 seconds. A renderer that always has this open is missed as soon as it hangs up.',
	input: z.object({}),
	handle: (_body, { request }) => api.presence(workerOf(request), () => hasHungUp(request)).then(() => ({})),
});

function workerOf({ headers, user }: HarperRequest): string {
	return headers.get('x-worker-id') || (user?.username ?? '');
}

export const CLAIM_ROUTES: Record<string, Route> = { claim, extend, release, presence };
