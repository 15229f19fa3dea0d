/** How far each node has come with each invalidation, as the checkpoints that the cluster shares. */
import { isSameList } from '../domain/ownership.ts';
import type { CheckpointStore } from '../ports/invalidation-store.ts';

/** `rows` makes the matching rows due. `pages` comes much later, and lets the stored pages do without the record. */
export type Stage = 'rows' | 'applied' | 'pages' | 'retired';

export interface Progress {
	stage: Stage;
	/** The key to go on after, in the stages that walk. */
	after: string;
	/** The progress is void under any other owners. */
	owners: string[];
	queued: number;
}

/** By the id of the invalidation, and then by node. */
type FleetProgress = Map<string, Map<string, Progress>>;

const PREFIX = 'invalidation ';

export function checkpointName(id: string, node: string): string {
	return `${PREFIX}${id} ${node}`;
}

export async function readProgress(checkpoints: CheckpointStore): Promise<FleetProgress> {
	const fleet: FleetProgress = new Map();
	for (const [name, progress] of await checkpoints.read(PREFIX)) {
		const [, id, ...node] = name.split(' ');
		fleet.set(id, (fleet.get(id) ?? new Map<string, Progress>()).set(node.join(' '), progress as Progress));
	}
	return fleet;
}

/** The stage of each owner. Undefined for one that has yet to begin. */
export function stagesOf(fleet: FleetProgress, id: string, owners: readonly string[]): (Stage | undefined)[] {
	return owners.map((owner) => {
		const progress = fleet.get(id)?.get(owner);
		return progress && isSameList(progress.owners, owners) ? progress.stage : undefined;
	});
}
