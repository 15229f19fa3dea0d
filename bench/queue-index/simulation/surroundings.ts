/** What the scheduler needs around it where there is no Harper. */
import type { Clock } from '../../../plugin/ports/clock.ts';
import { secureRandom } from '../../../plugin/domain/job-id.ts';
import { quietLog } from '../../../plugin/ports/log.ts';
import { parseOptions } from '../../../protocol/options.ts';
import { Invalidations } from '../../../plugin/invalidation/in-force.ts';
import { ThreadRegistry } from '../../../plugin/memory/index.ts';
import type { JournalRecord, ScheduleStore, Store } from '../../../plugin/ports/store.ts';
import type { Pause } from '../../../protocol/pauses.ts';
import type { ContextParts } from '../../../plugin/sync/context.ts';

/** The part of a schedule that sweeps, claims and results use. */
export type SweptSchedule = Omit<ScheduleStore, 'readSparseIndex' | 'keysWithNormalHash'> & Partial<ScheduleStore>;

const NOTHING_KEPT = {
	read: async (keys: readonly string[]): Promise<undefined[]> => keys.map(() => undefined),
	write: async (): Promise<void> => {},
	drop: async (): Promise<void> => {},
	async *scan(): AsyncIterable<never> {},
};

/** All but the schedule is kept in memory. */
export function storeAround(schedule: SweptSchedule): Store {
	const journals = new Map<string, JournalRecord[]>();
	const pauses = new Map<string, Pause>();
	return {
		schedule: Object.assign(schedule, {
			readSparseIndex: async () => [],
			keysWithNormalHash: async () => [],
		}),
		journal: {
			read: async (node) => journals.get(node) ?? [],
			async write(node, records, droppedSequences): Promise<void> {
				const kept = (journals.get(node) ?? []).filter(({ sequence }) => !droppedSequences.includes(sequence));
				journals.set(node, [...kept, ...records]);
			},
		},
		pauses: {
			read: async () => [...pauses.values()],
			async set(pause, isPaused): Promise<void> {
				const id = `${pause.node} ${pause.host}`;
				if (isPaused) pauses.set(id, pause);
				else pauses.delete(id);
			},
		},
		pages: {
			read: async () => undefined,
			write: async () => {},
			drop: async () => {},
			async *scanKeys() {},
		},
		invalidations: { revision: 0, read: async () => [], add: async () => {}, remove: async () => {} },
		checkpoints: { read: async () => new Map(), write: async () => {} },
		sharedInputs: NOTHING_KEPT,
		changes: NOTHING_KEPT,
		inputIndex: NOTHING_KEPT,
		hits: NOTHING_KEPT,
		verdicts: NOTHING_KEPT,
		inquiries: NOTHING_KEPT,
		endpointAnswers: NOTHING_KEPT,
		endpointFailures: NOTHING_KEPT,
		accounts: NOTHING_KEPT,
		trialFacts: NOTHING_KEPT,
		trialEvents: NOTHING_KEPT,
		canaries: NOTHING_KEPT,
		kindMembers: NOTHING_KEPT,
		history: NOTHING_KEPT,
		keptResults: NOTHING_KEPT,
		holds: NOTHING_KEPT,
		sitemapOutcomes: NOTHING_KEPT,
		sitemapFiles: NOTHING_KEPT,
		fleet: { publish: async () => undefined },
	};
}

export function setupAround(store: Store, clock: Clock, rawOptions: object = {}): Omit<ContextParts, 'memory'> {
	const options = parseOptions(rawOptions);
	return {
		node: 'benchmark',
		registry: new ThreadRegistry(new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH), clock),
		store,
		invalidations: new Invalidations(store.invalidations, clock),
		clock,
		log: quietLog((line) => console.error(line), clock),
		options: () => options,
		random: secureRandom,
	};
}
