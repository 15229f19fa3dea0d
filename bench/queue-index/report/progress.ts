import { SingleBar } from 'cli-progress';

/** The step under way, on standard error: a bar on a terminal, and otherwise a line now and then. */
export class Progress {
	readonly #startedAt = performance.now();
	#bar: SingleBar | undefined;

	begin(step: string, total?: number): void {
		this.end();
		const label = `${((performance.now() - this.#startedAt) / 1000).toFixed(0).padStart(4)} s  ${step}`;
		if (total === undefined) return console.error(label);
		const format = `${label} {bar} {value}/{total}, {eta_formatted} left`;
		this.#bar = new SingleBar({
			format,
			barsize: 20,
			stream: process.stderr,
			noTTYOutput: true,
			notTTYSchedule: 15_000,
		});
		this.#bar.start(total, 0);
	}

	advance(count = 1): void {
		this.#bar?.increment(count);
	}

	end(): void {
		this.#bar?.stop();
		this.#bar = undefined;
	}
}
