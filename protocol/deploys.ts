/** What `status` says about the deploys that canaries have seen. */

/** How many pages of a kind must come out the same. A change to a share p of them is missed with odds of (1 - p) ** this. */
export const CANARIES_PER_KIND = 20;

export interface DeployedKind {
	/** The URL of a page of the kind. If the kind has `changed`, it is the page that showed it. */
	example: string;
	deviceType: string;
	/** Only the pages of a kind that is the `same` are spared. One that is `untested` has too few pages to be canaries. */
	state: 'testing' | 'same' | 'changed' | 'untested';
	rendersSaved: number;
}

export interface Deploy {
	host: string;
	seenAt: number;
	rendersSaved: number;
	/** Those that changed come first. */
	kinds: DeployedKind[];
}
