/** The disk under a node's data. Of several volumes, it is the one with the least room for its reserve. */
export interface DiskStatus {
	/** No jobs are granted while it is `full` or `failed`. `failed` means that a transaction log awaits mending. */
	state: 'ok' | 'low' | 'full' | 'failed';
	/** Whether new pages and rows are refused. */
	writesStopped: boolean;
	path: string;
	freeBytes: number;
	reserveBytes: number;
	/** A sentence for the operator, unless all is well. */
	problem: string | null;
}

export function stopsRendering({ state }: DiskStatus): boolean {
	return state === 'full' || state === 'failed';
}
