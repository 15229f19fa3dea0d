import { CRAWLERS, type Crawler } from '../../../protocol/crawlers.ts';
import { LOGGED_PER_CRAWLER, SERVING_RESULTS, type CrawlerRequest } from '../../../protocol/serving.ts';
import { Structure } from '../shm/layout.ts';

export type LoggedRequest = Omit<CrawlerRequest, 'node'>;
/** `sequence` counts its crawler's requests since the process started. */
export type NumberedRequest = LoggedRequest & { sequence: number };

const [AT, RESULT, STATUS, AGE, WAIT, TEXT_LENGTH] = [0, 1, 2, 3, 4, 5];
const NUMBERS = 6;
const SLOTS = CRAWLERS.length * LOGGED_PER_CRAWLER;
/** For the device, the user agent and the URL, in that order, with a line feed between them. The end is cut. */
const TEXT_BYTES = 768;
const MAX_USER_AGENT_LENGTH = 256;
const BEING_WRITTEN = 0;
/** A slot further back than this that cannot be read has been written over, or its writer has died. */
const MAX_WRITERS = 16;

/**
 * The latest requests, in a ring for each crawler, so that a flood from one hides no other. Any thread writes it, with no
 * lock: a slot's stamp changes around each write, and a reader skips a slot whose stamp has moved.
 */
export class CrawlerLog extends Structure {
	readonly #cursors = this.layout.i32(CRAWLERS.length);
	readonly #stamps = this.layout.i32(SLOTS);
	readonly #numbers = this.layout.f64(SLOTS * NUMBERS);
	readonly #texts = this.layout.bytes(SLOTS * TEXT_BYTES);

	add({ crawler, at, result, status, ageMs, waitMs, deviceType, userAgent, url }: LoggedRequest): void {
		const family = CRAWLERS.indexOf(crawler);
		const sequence = Atomics.add(this.#cursors, family, 1);
		const slot = family * LOGGED_PER_CRAWLER + ((sequence >>> 0) % LOGGED_PER_CRAWLER);
		const text = `${deviceType}\n${userAgent.slice(0, MAX_USER_AGENT_LENGTH)}\n${url}`;
		const [numbers, first] = [this.#numbers, slot * NUMBERS];
		Atomics.store(this.#stamps, slot, BEING_WRITTEN);
		numbers[first + AT] = at;
		numbers[first + RESULT] = SERVING_RESULTS.indexOf(result);
		numbers[first + STATUS] = status;
		numbers[first + AGE] = ageMs ?? NaN;
		numbers[first + WAIT] = waitMs;
		numbers[first + TEXT_LENGTH] = this.#texts.write(text, slot * TEXT_BYTES, TEXT_BYTES);
		Atomics.store(this.#stamps, slot, sequence + 1);
	}

	/** Those from this sequence number on, the earliest first. It stops before one that is still being written. */
	read(crawler: Crawler, from = 0): NumberedRequest[] {
		const family = CRAWLERS.indexOf(crawler);
		const end = Atomics.load(this.#cursors, family) >>> 0;
		const requests: NumberedRequest[] = [];
		// The count wraps around, so the distance is what matters.
		for (let back = Math.min((end - from) >>> 0, LOGGED_PER_CRAWLER); back > 0; back--) {
			const sequence = (end - back) >>> 0;
			const request = this.#readSlot(crawler, family * LOGGED_PER_CRAWLER + (sequence % LOGGED_PER_CRAWLER), sequence);
			if (request) requests.push(request);
			else if (back <= MAX_WRITERS) break;
		}
		return requests;
	}

	#readSlot(crawler: Crawler, slot: number, sequence: number): NumberedRequest | undefined {
		const stamp = Atomics.load(this.#stamps, slot);
		if (stamp !== ((sequence + 1) | 0)) return undefined;
		const numbers = this.#numbers.slice(slot * NUMBERS, (slot + 1) * NUMBERS);
		const text = this.#texts.toString('utf8', slot * TEXT_BYTES, slot * TEXT_BYTES + numbers[TEXT_LENGTH]);
		if (Atomics.load(this.#stamps, slot) !== stamp) return undefined;
		const [deviceType, userAgent, url = ''] = text.split('\n');
		return {
			sequence,
			at: numbers[AT],
			crawler,
			userAgent,
			url,
			deviceType,
			result: SERVING_RESULTS[numbers[RESULT]],
			status: numbers[STATUS],
			ageMs: Number.isNaN(numbers[AGE]) ? null : numbers[AGE],
			waitMs: numbers[WAIT],
		};
	}
}
