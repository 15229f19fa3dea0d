/** The leader's service. The node that owns a host's name renders samples of its pages, and rules on each open inquiry. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { errorOf, FEW, idOf, isOpen, type Inquiry } from '../domain/accident.ts';
import { toWhole } from '../domain/row.ts';
import { requestRenders } from '../schedule/render-now.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { readInquiries, renderAffected, setState } from './inquiries.ts';
import { FULL_SAMPLE, Sampler } from './sample.ts';

/** One sample that is being rendered. With no keys, it is the pause before the next. */
interface Round {
	keys: string[];
	askedAt: number;
	/** Monotonic. */
	endsAt: number;
	/** A small sample can only leave things as they are. It takes a full one to begin or end an accident. */
	isFull: boolean;
}

const BUSY_MS = 100;
const IDLE_MS = SECOND_MS;
const ROUND_MS = 2 * MINUTE_MS;
/** An accident is over once this little of a sample shows it. Below a half, the ruling does not swing to and fro. */
const RECOVERED_SHARE = 0.25;
const LONGEST_ACCIDENT_MS = DAY_MS;
/** An accepted cause raises no suspicion until every page has had its turn. */
const KEPT_FOR_MS = { cleared: HOUR_MS, recovered: DAY_MS, accepted: 7 * DAY_MS };

export class Judge {
	readonly #context: Context;
	readonly #sampler: Sampler;
	#rounds = new Map<string, Round>();
	/** For each accident that has ended, whether this node has made its pages due. */
	#isFollowedUp = new Map<string, boolean>();

	constructor(context: Context) {
		this.#context = context;
		this.#sampler = new Sampler(context);
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const context = this.#context;
		const { memory, store, clock } = context;
		const [rounds, isFollowedUp] = [new Map<string, Round>(), new Map<string, boolean>()];
		for (const inquiry of await readInquiries(store)) {
			const { host, state, at } = inquiry;
			const name = `${idOf(inquiry)} ${at} ${ownersOf(context).join()}`;
			if (state === 'recovered' || state === 'accepted') {
				// It waits for one pass, in which the last results that were held are committed.
				if (this.#isFollowedUp.get(name) === false) await renderAffected(this.#context, inquiry);
				isFollowedUp.set(name, this.#isFollowedUp.has(name));
			}
			if (!memory.cluster.owns(host)) continue;
			const round = isOpen(inquiry) && (await this.#advance(inquiry, this.#rounds.get(name)));
			if (round) rounds.set(name, round);
			const keptMs = KEPT_FOR_MS[state as keyof typeof KEPT_FOR_MS] ?? Infinity;
			if (clock.now() - at > keptMs) await store.inquiries.drop([idOf(inquiry)]);
		}
		[this.#rounds, this.#isFollowedUp] = [rounds, isFollowedUp];
		return [...rounds.values()].some(({ keys }) => keys.length > 0) ? BUSY_MS : IDLE_MS;
	}

	/** Resolves to the round that is under way afterwards, if the inquiry's state stays. */
	async #advance(inquiry: Inquiry, round: Round | undefined): Promise<Round | void> {
		const context = this.#context;
		const { clock } = context;
		if (clock.now() - inquiry.since >= LONGEST_ACCIDENT_MS) return setState(context, inquiry, 'accepted');
		if (!round) return this.#ask(inquiry, false);
		const isOver = clock.monotonic() >= round.endsAt;
		if (round.keys.length === 0) return isOver ? this.#ask(inquiry, false) : round;
		const { alike, sound, pending } = await this.#tally(inquiry, round);
		if (pending > 0 && !isOver) return round;
		if (alike + sound === 0) return this.#pause();

		const share = alike / (alike + sound);
		if (inquiry.state === 'suspected') {
			if (!round.isFull && alike > 0) return this.#ask(inquiry, true);
			return setState(context, inquiry, share > 0.5 ? 'confirmed' : 'cleared');
		}
		if (share > RECOVERED_SHARE) return this.#pause();
		return round.isFull ? setState(context, inquiry, 'recovered') : this.#ask(inquiry, true);
	}

	async #ask(inquiry: Inquiry, isFull: boolean): Promise<Round | void> {
		const context = this.#context;
		const { clock, random } = context;
		const isSuspected = inquiry.state === 'suspected';
		const good = await this.#sampler.goodPagesAround(inquiry);
		if (good.length < (isSuspected ? FEW : 1)) return setState(context, inquiry, isSuspected ? 'cleared' : 'recovered');
		const smallSample = isSuspected ? FEW : 1;
		const size = Math.min(good.length, isFull ? FULL_SAMPLE : smallSample);
		const offset = random();
		const keys = Array.from({ length: size }, (_, place) => good[Math.floor(((place + offset) * good.length) / size)]);
		const askedAt = clock.now();
		await requestRenders(this.#context, keys.map(splitCacheKey));
		return { keys, askedAt, endsAt: clock.monotonic() + ROUND_MS, isFull };
	}

	#pause(): Round {
		const { clock, options } = this.#context;
		const endsAt = clock.monotonic() + Math.min(ROUND_MS, 2 * options().retryDelay);
		return { keys: [], askedAt: clock.now(), endsAt, isFull: false };
	}

	/** A page that failed for another reason says nothing either way. */
	async #tally(inquiry: Inquiry, { keys, askedAt }: Round): Promise<Record<'alike' | 'sound' | 'pending', number>> {
		const tally = { alike: 0, sound: 0, pending: 0 };
		for (const row of await this.#context.store.schedule.read(keys)) {
			if (!row) continue;
			if ((toWhole(row.lastEndedAt) ?? 0) <= askedAt || row.lastOutcome === 'released') tally.pending++;
			else if (row.lastError === errorOf(inquiry)) tally.alike++;
			else if (toWhole(row.failingSince) === undefined) tally.sound++;
		}
		return tally;
	}
}
