import type { SharedMemory } from '../shm/shared-memory.ts';

/** One part of what the plugin may do with shared memory. */
export abstract class MemoryApi {
	protected readonly shm: SharedMemory;

	constructor(shm: SharedMemory) {
		this.shm = shm;
	}
}
