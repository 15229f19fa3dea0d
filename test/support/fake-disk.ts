export const GB = 1e9;

/** One volume, and one transaction log that behaves as Harper 5's does. */
export class FakeDisk {
	volumes = [{ path: '/data', freeBytes: 50 * GB, totalBytes: 100 * GB, hasDatabase: true }];
	/** The acknowledged writes that lie behind a gap, where no replay would find them. */
	atRisk = [];
	#mark = new Int32Array(1);
	#failures = 0;
	/** A failed write only skips a file. It becomes a gap once a later file exists. */
	#hasSkippedFile = false;
	#hasGap = false;

	set freeBytes(bytes) {
		this.volumes[0].freeBytes = bytes;
	}

	/** Adds an entry to the log, whoever writes it. Returns false if the disk is full. */
	append() {
		if (this.volumes[0].freeBytes === 0) {
			this.#failures++;
			this.#hasSkippedFile = true;
			return false;
		}
		this.#hasGap ||= this.#hasSkippedFile;
		this.#hasSkippedFile = false;
		return true;
	}

	/** `write` as the Harper adapter would run it under this guard. */
	guarded(guard, kind, name, write) {
		return async (...args) => {
			let isBehindGap;
			const result = await guard.write('data', kind, async () => {
				if (!this.append()) throw new Error('ENOSPC: no space left on device');
				const written = await write(...args);
				if (this.volumes[0].freeBytes > 0) this.append();
				isBehindGap = this.#hasGap;
				return written;
			});
			if (isBehindGap && this.#hasGap) this.atRisk.push(name);
			return result;
		};
	}

	/** Returns the acknowledged writes that are lost. The gap stays. */
	crash() {
		this.#mark = new Int32Array(1);
		this.#failures = 0;
		this.#hasSkippedFile = false;
		return this.atRisk.splice(0);
	}

	/** The disk as one thread sees it. `pause` is awaited while a flush is under way. */
	connect(pause = async () => {}) {
		const log = {
			mark: this.#mark,
			countFailures: () => this.#failures,
			isReplayable: () => !this.#hasGap,
			shorten: async () => {},
			checkpoint: async () => {
				const failures = this.#failures;
				if (this.append()) [this.#hasGap, this.atRisk] = [false, []];
				await pause('flush');
				return failures;
			},
		};
		return { measure: () => this.volumes.map((volume) => ({ ...volume })), logs: new Map([['data', log]]) };
	}
}
