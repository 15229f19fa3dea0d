/** Keeps what the views show current. Nothing is asked for while the tab is out of sight. */
import { keepPreviousData, MutationCache, QueryClient, useQuery, type UseQueryResult } from '@tanstack/preact-query';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Status } from '../protocol/status.ts';
import { ApiError, get, type Query } from './api.ts';

export const REFRESH_MS = 2000;
/** A request that hangs is given up, or it would keep every later refresh from starting. */
const TIMEOUT_MS = 30_000;
/** So an open tab takes at most about a twentieth of a thread for each scan that it shows. */
const SCAN_REST_FACTOR = 20;

export const queryClient: QueryClient = new QueryClient({
	// Each view shows the effect of a change at once.
	mutationCache: new MutationCache({ onSettled: () => void queryClient.invalidateQueries() }),
	// The node may be on the same machine or network, so the browser's idea of being offline does not count.
	defaultOptions: {
		queries: { retry: false, refetchOnWindowFocus: false, networkMode: 'always' },
		mutations: { networkMode: 'always' },
	},
});

/** A route's answer, which is asked for again and again unless `isHeld`. */
export function useLive<Answer>(route: string, query: Query = {}, isHeld = false): UseQueryResult<Answer> {
	return useQuery({
		queryKey: [route, query],
		queryFn: ({ signal }) => get<Answer>(route, query, AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)])),
		refetchInterval: ({ state }) => !isHeld && !isBadInput(state.error) && REFRESH_MS,
		refetchOnWindowFocus: true,
	});
}

/**
 * The same for an answer that may take reading every page. The longer it takes, the less often it is asked for.
 * The answer for the last key stays until that of a new one has come, so the view keeps its height and focus.
 */
export function useScan<Answer>(
	queryKey: readonly unknown[],
	scan: (signal: AbortSignal) => Promise<Answer>,
	isHeld = false,
): UseQueryResult<Answer> {
	return useQuery({
		queryKey,
		async queryFn({ signal }) {
			const startedAt = performance.now();
			const answer = await scan(signal);
			return { answer, tookMs: performance.now() - startedAt };
		},
		placeholderData: keepPreviousData,
		select: ({ answer }) => answer,
		refetchInterval: ({ state }) =>
			!isHeld && !isBadInput(state.error) && Math.max(REFRESH_MS, SCAN_REST_FACTOR * (state.data?.tookMs ?? 0)),
	});
}

function isBadInput(error: Error | null): boolean {
	return error instanceof ApiError && error.status === 400;
}

export const StatusContext = createContext<Status | undefined>(undefined);

/** The latest status. No view is shown before the first has come. */
export function useStatus(): Status {
	return useContext(StatusContext)!;
}
