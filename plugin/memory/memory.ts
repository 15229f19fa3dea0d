import { limitOfHost } from '../../protocol/options.ts';
import type { Clock } from '../ports/clock.ts';
import { CadenceApi } from './api/cadence.ts';
import { ClusterApi } from './api/cluster.ts';
import { HostsApi } from './api/hosts.ts';
import { LeaderApi } from './api/leader.ts';
import { LeasesApi } from './api/leases.ts';
import { MemoryApi } from './api/memory-api.ts';
import { MissesApi } from './api/misses.ts';
import { RowsApi } from './api/rows.ts';
import { StatsApi } from './api/stats.ts';
import { SweepsApi } from './api/sweeps.ts';
import { SharedMemory, type Policy } from './shm/shared-memory.ts';
import type { Sizes } from './shm/sizes.ts';

/** What the plugin may do with shared memory. Each call is one atomic step, and throws MemoryAbandoned during a rebuild. */
export class Memory extends MemoryApi {
	readonly rows = new RowsApi(this.shm);
	readonly sweeps = new SweepsApi(this.shm);
	readonly leases = new LeasesApi(this.shm);
	readonly misses = new MissesApi(this.shm);
	readonly hosts = new HostsApi(this.shm);
	readonly cluster = new ClusterApi(this.shm);
	readonly leader = new LeaderApi(this.shm);
	readonly stats = new StatsApi(this.shm);
	readonly cadence = new CadenceApi(this.shm);
	/** Most rows that one step takes. */
	readonly batchSize = this.shm.sizes.batch;

	get isAbandoned(): boolean {
		return this.shm.lock.isAbandoned;
	}

	applyConfig(policy: Policy): void {
		const { set, spill, workNotifier } = this.shm;
		this.shm.locked(() => {
			set.groups.reweigh(policy);
			set.ration.setMissShare(policy.serving?.missShare ?? 0);
			for (const host of set.hosts.all()) set.hosts.setLimit(host, limitOfHost(policy, set.hosts.nameOf(host)));
			// The weights of the rows left out are no longer known.
			const { watermark } = spill;
			if (watermark) spill.note({ ...watermark, maxWeight: Infinity }, set.size);
			workNotifier.notify();
		});
	}
}

/** With the buffer behind it, for the link between threads and for tests. */
export class OpenMemory extends Memory {
	declare readonly shm: SharedMemory;
}

/** A buffer that no other thread has, as benchmarks and tests use. */
export function allocateMemory(sizes: Sizes, clock: Clock): OpenMemory {
	return new OpenMemory(SharedMemory.allocate(sizes, clock));
}
