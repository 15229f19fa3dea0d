/** Works out, from the outside, which rows memory has had every chance to learn of. Only those can be held against it. */
export class Freshness {
	#commits = 0;
	#changedAt = new Map();
	#doubtsAtChange = new Map();
	#eventsUnderWay = new Set();
	#unheardBreaks = new Set();
	#feedKnowsUpTo = -1;
	/** Rises whenever changes may have gone unseen, which only a sweep that begins afterwards makes up for. */
	#doubts = 0;
	#sweptDoubts = -1;
	#term = undefined;
	#isFeedOpen = false;

	/** Whether the sweeper is alive, follows the table, and has swept it since it began to. */
	get isInStep() {
		return this.#sweptDoubts === this.#doubts && this.#term.thread.isAlive && this.#term.isHeld;
	}

	get isCaughtUp() {
		return this.isInStep && this.#feedKnowsUpTo === this.#commits;
	}

	knows(key) {
		return this.isInStep && (this.#changedAt.get(key) ?? 0) <= this.#feedKnowsUpTo;
	}

	/** Whether it was the feed that told of the row's last change, and not a sweep. */
	wasHeard(key) {
		return this.knows(key) && this.#doubtsAtChange.get(key) === this.#doubts;
	}

	committed(key) {
		this.#doubtsAtChange.set(key, this.#isFeedOpen ? this.#doubts : undefined);
		this.#changedAt.set(key, ++this.#commits);
	}

	doubt() {
		this.#doubts++;
	}

	feedBroke() {
		this.#isFeedOpen = false;
		this.doubt();
	}

	/** Returns what to call once the thread hears of it. A stalled thread may run its feed's pass before that. */
	breakSent(thread) {
		this.#unheardBreaks.add(thread);
		return () => this.#unheardBreaks.delete(thread);
	}

	eventSent(thread) {
		const event = { thread, commit: this.#commits };
		this.#eventsUnderWay.add(event);
		return () => this.#eventsUnderWay.delete(event);
	}

	/** Returns what to call with whether the pass succeeded. */
	passBegins(term, duty, hasSwept) {
		if (term !== this.#term) {
			this.#term = term;
			this.feedBroke();
		}
		const doubts = this.#doubts;
		const isStillSound = () => term === this.#term && doubts === this.#doubts;
		if (duty === 'sweep' && this.#isFeedOpen) {
			return (isDone) => isDone && isStillSound() && hasSwept() && (this.#sweptDoubts = doubts);
		}
		if (duty !== 'feed' || this.#unheardBreaks.has(term.thread)) return undefined;
		let heardUpTo = this.#commits;
		for (const { thread, commit } of this.#eventsUnderWay) {
			if (thread === term.thread) heardUpTo = Math.min(heardUpTo, commit - 1);
		}
		return (isDone) => {
			if (!isDone) return this.doubt();
			if (!isStillSound()) return;
			this.#feedKnowsUpTo = heardUpTo;
			this.#isFeedOpen = true;
		};
	}
}
