const ETERNAL = { isAlive: true, stalledUntil: 0 };
const settled = Promise.resolve();

const comesFirst = (one, other) => one.at < other.at || (one.at === other.at && one.order < other.order);

/**
 * Runs timed tasks one at a time, in a repeatable order, without waiting. A task may have an owner,
 * `{ isAlive, stalledUntil }`: a dead owner's tasks never run, and a stalled one's are put off.
 */
export class VirtualTime {
	/** Milliseconds since the start. */
	elapsed = 0;
	steps = 0;
	#heap = [];
	#order = 0;
	#failure = undefined;

	after(delayMs, run, owner = ETERNAL) {
		this.#push({ at: this.elapsed + delayMs, order: this.#order++, run, owner });
	}

	/** Never resolves if the owner dies first, which is how a thread stops in the middle of its work. */
	sleep(delayMs, owner) {
		return new Promise((resolve) => this.after(delayMs, resolve, owner));
	}

	/** Starts work that nobody awaits. If it throws, so does `runUntil`. */
	spawn(work) {
		work().catch((error) => (this.#failure ??= error));
	}

	/** A step is one task and every promise that it settles. Returns false if `limitMs` passed first. */
	runUntil(isDone, limitMs, afterStep = () => {}) {
		const deadline = this.elapsed + limitMs;
		return new Promise((resolve, reject) => {
			const step = () => {
				try {
					if (this.#failure) throw this.#failure;
					afterStep();
					if (isDone()) return resolve(true);
					if (!this.#runNext(deadline)) return resolve(false);
					settled.then(stepOnceSettled);
				} catch (error) {
					reject(error);
				}
			};
			// A tick that is queued from a promise's callback runs after all of those, and costs no turn of the event loop.
			const stepOnceSettled = () => process.nextTick(step);
			setImmediate(step);
		});
	}

	#runNext(deadline) {
		while (this.#heap[0]?.at <= deadline) {
			const task = this.#pop();
			if (!task.owner.isAlive) continue;
			if (task.owner.stalledUntil > task.at) {
				this.#push({ ...task, at: task.owner.stalledUntil });
				continue;
			}
			this.elapsed = task.at;
			this.steps++;
			task.run();
			return true;
		}
		this.elapsed = deadline;
		return false;
	}

	#push(task) {
		const heap = this.#heap;
		let place = heap.length;
		for (; place > 0 && comesFirst(task, heap[(place - 1) >> 1]); place = (place - 1) >> 1) {
			heap[place] = heap[(place - 1) >> 1];
		}
		heap[place] = task;
	}

	#pop() {
		const heap = this.#heap;
		const first = heap[0];
		const last = heap.pop();
		if (heap.length === 0) return first;
		let place = 0;
		for (let child = 1; child < heap.length; child = 2 * place + 1) {
			if (child + 1 < heap.length && comesFirst(heap[child + 1], heap[child])) child++;
			if (!comesFirst(heap[child], last)) break;
			heap[place] = heap[child];
			place = child;
		}
		heap[place] = last;
		return first;
	}
}
