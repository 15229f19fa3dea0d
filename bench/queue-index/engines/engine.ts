import { idsFrom } from '../inside/rows.ts';
import type { TaskInput, TaskName, TaskOutput } from '../inside/tasks.ts';

/** Something that a section needs is not here. The message says how to get it. */
export class Missing extends Error {}

/** The plugin over some storage, on one thread or more. */
export abstract class Engine {
	abstract readonly threads: number;

	/** Such as `Harper 5.1.14`. */
	abstract name(): Promise<string>;
	abstract close(): Promise<void>;
	protected abstract send(thread: number, task: TaskName, input: unknown): Promise<unknown>;

	on<Name extends TaskName>(thread: number, task: Name, ...[input]: TaskInput<Name>): Promise<TaskOutput<Name>> {
		return this.send(thread, task, input) as Promise<TaskOutput<Name>>;
	}

	onAll<Name extends TaskName>(task: Name, ...input: TaskInput<Name>): Promise<TaskOutput<Name>[]> {
		return Promise.all(idsFrom(0, this.threads).map((thread) => this.on(thread, task, ...input)));
	}

	/** Runs on a thread that is not sweeping, if there is one, so that the plugin's duties and the task leave each other be. */
	async aside<Name extends TaskName>(task: Name, ...input: TaskInput<Name>): Promise<TaskOutput<Name>> {
		const thread = (await this.onAll('status')).findIndex(({ isLeader }) => !isLeader);
		return this.on(Math.max(0, thread), task, ...input);
	}

	async onLeader<Name extends TaskName>(task: Name, ...input: TaskInput<Name>): Promise<TaskOutput<Name>> {
		return this.on(
			(await this.onAll('status')).findIndex(({ isLeader }) => isLeader),
			task,
			...input,
		);
	}
}
