/** Why a host is granted nothing just now. */
export interface Block {
	cause: 'node-paused' | 'host-paused' | 'hold' | 'outage' | 'concurrency' | 'rate' | 'budget';
	detail: string;
	until: number | null;
}

export interface HostLoad {
	host: string;
	due: number;
	leased: number;
	concurrency: number | null;
	perSecond: number | null;
	health: 'healthy' | 'down' | 'recovering' | 'suspect';
	/** While it is `suspect`, what its pages give. */
	cause?: string;
	paused: boolean;
	heldUntil: number | null;
	blockedBy: Block | null;
}
