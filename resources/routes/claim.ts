import { claimRequest, leasesRequest } from '../../protocol/jobs.ts';
import { api } from '../../plugin/api.ts';
import { hasHungUp, whenHangUpsAreRead } from '../http.ts';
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
		const worker = request.headers.get('x-worker-id') || request.user?.username;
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

export const CLAIM_ROUTES: Record<string, Route> = { claim, extend, release };
