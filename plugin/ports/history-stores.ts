/** What the cluster remembers of endpoints, renders that went wrong, and deploys. A value expires 30 days after its last write. */
import type { Account } from '../../protocol/account.ts';
import type { FailureRun } from '../domain/endpoint.ts';
import type { Canary, TrialFact } from '../domain/kind.ts';
import type { KeyedStore } from './keyed-store.ts';

export interface StoredAccount {
	at: number;
	account?: Account;
	/** Hashes of the endpoints that failed, if the render did. */
	failed: string[];
}

export interface TrialEvent {
	trial: string;
	at: number;
}

export interface HistoryStores {
	/** When an endpoint last answered, by its pages' host and its hash. */
	endpointAnswers: KeyedStore<number>;
	endpointFailures: KeyedStore<FailureRun>;
	/** By a row's key. */
	accounts: KeyedStore<StoredAccount>;
	trialFacts: KeyedStore<TrialFact>;
	trialEvents: KeyedStore<TrialEvent>;
	canaries: KeyedStore<Canary>;
	/** The keys of pages. */
	kindMembers: KeyedStore<string>;
}
