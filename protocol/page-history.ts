/** What `status` and `explain` say about pages that are not whole, and the endpoints that are why. */
import type { Account } from './account.ts';

export interface FailingEndpoint {
	/** Of the pages that use it. */
	host: string;
	endpoint: string;
	/** It has failed at every try from this time on. */
	failingSince: number;
	lastFailedAt: number;
	/** Its last failure was a 401, 403 or 429. */
	isRefusal: boolean;
	/** Pages are stored without a `dead` one. While it is `dead-for-new-pages`, only those with no whole copy are. */
	state: 'failing' | 'dead-for-new-pages' | 'dead';
}

export interface ExplainedAccount extends Account {
	at: number;
	/** An entry for `rules` that holds the `remedy`, in YAML. */
	rule: string | null;
}
