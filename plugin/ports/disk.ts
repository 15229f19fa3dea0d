import type { DiskStatus } from '../../protocol/disk.ts';

/** What a write does to the space in use. One that `add`s a page or a row is the first to be refused. */
export type WriteKind = 'add' | 'change' | 'remove';

export interface Volume {
	path: string;
	freeBytes: number;
	totalBytes: number;
	/** A volume that holds only blobs is needed only to add pages. */
	hasDatabase: boolean;
}

/** The log that a database replays after a crash. A failed write can leave a gap in it, at which the replay stops. */
export interface TransactionLog {
	/** Four bytes for the guard, which all threads share. They are zero when the process starts. */
	readonly mark: Int32Array;
	/** Failed writes since the process started, whoever made them. NaN while the database takes no writes. */
	countFailures(): number;
	/** Whether a replay would reach the end. */
	isReplayable(): boolean;
	/** Moves the start of the replay past a new entry, or throws. Resolves to the count of failures from before that entry. */
	checkpoint(): Promise<number>;
	/** Flushes the database if much of the log awaits that, since only then can it be trimmed. */
	shorten(): Promise<void>;
}

export interface Disk {
	measure(): Volume[];
	/** By database. */
	readonly logs: ReadonlyMap<string, TransactionLog>;
}

export interface WriteGuard {
	readonly status: DiskStatus;
	/** Resolves only if the commit would survive a crash. It throws a 503 if the disk is the reason that it would not. */
	write<Result>(database: string, kind: WriteKind, commit: () => Promise<Result>): Promise<Result>;
	/** Throws a 503 unless all that can be read now would survive a crash. */
	assertDurable(): void;
	/** Mends broken logs, and shortens long ones while space is short. Says whether it mended any. */
	mend(): Promise<boolean>;
}
