import { splitCacheKey } from '../../protocol/cache-key.ts';
import { invalidate } from '../../plugin/invalidation/invalidate.ts';
import { retryFailing } from '../../plugin/lists/failures.ts';
import { setPaused } from '../../plugin/jobs/pauses.ts';
import { removePages, renderNow, schedulePages } from '../../plugin/schedule/schedule.ts';
import { recache } from '../../plugin/serving/recache.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../support/samples.ts';
import { rethrowBugs } from './thread.ts';

const INTERVALS = [4 * SECOND, 7 * SECOND, MINUTE, HOUR, DAY, undefined];

/** Everybody who changes the schedule: through the plugin, or behind its back. */
export class Operators {
	#isPausing = false;
	#outsideWrites = 0;

	constructor(node, oracle, keys, hosts) {
		Object.assign(this, { node, oracle, keys, hosts });
	}

	act() {
		const { dice } = this.node;
		const key = dice.pick(this.keys);
		const roll = dice.between(1, 22);
		if (roll <= 6) return this.writeAsOutsider(key);
		if (roll === 7) return this.oracle.writeAsOutsider(key, null);
		const scheduler = this.node.pickThread()?.scheduler;
		if (!scheduler) return;
		const { context } = scheduler;
		if (roll <= 13) this.#send('schedule', key, () => this.#schedule(context, key));
		else if (roll <= 18) this.renderNow(key);
		else if (roll <= 20) this.#send('remove', key, () => this.#remove(context, key));
		else if (roll === 21) this.retryAll();
		else if (!this.#isPausing)
			this.#send('pause', '', () => this.#pause(context, dice.pick([undefined, ...this.hosts])));
	}

	/** What a site's back end does when a page has changed. */
	publish(site) {
		const { dice, options } = this.node;
		const scheduler = this.node.pickThread()?.scheduler;
		if (!scheduler) return;
		if (options.serving && dice.chance(0.4)) {
			const url = site.drawUrl();
			return this.#send('recache', url, () => recache(scheduler.context, { url }));
		}
		const prefix = dice.pick(['', `https://${dice.pick(this.hosts)}/`, ...site.popular, site.unscheduled[0]]);
		const purge = dice.chance(0.5);
		this.#send(purge ? 'purge' : 'invalidate', `${prefix}*`, () => this.#invalidate(scheduler.context, prefix, purge));
	}

	/** The dashboard's "Retry all". */
	retryAll() {
		const scheduler = this.node.pickThread()?.scheduler;
		if (scheduler) this.#send('retry', '', () => retryFailing(scheduler.context, this.keys));
	}

	renderNow(key) {
		const scheduler = this.node.pickThread()?.scheduler;
		if (scheduler) this.#send('render_now', key, () => renderNow(scheduler.context, [splitCacheKey(key)]));
	}

	/** By the weather, an outsider writes this row while its result is being handled. */
	overlapResult(key) {
		const { dice, weather, time } = this.node;
		if (!dice.chance(weather.overlappingWrite)) return;
		const readEarlier = this.oracle.store.rows.get(key);
		const write = dice.pick([
			() => this.writeAsOutsider(key),
			() => this.oracle.writeAsOutsider(key, null),
			() => this.#setForeignField(key, this.oracle.store.rows.get(key)),
			() => this.#setForeignField(key, readEarlier),
		]);
		time.after(dice.between(0, dice.pick([5, 50, 700])), write, this.node);
	}

	/** Puts the whole row as it was read, which undoes whatever was written since. */
	#setForeignField(key, row) {
		if (row) this.oracle.writeAsOutsider(key, { ...row, outsidersField: ++this.#outsideWrites });
	}

	writeAsOutsider(key) {
		const { dice } = this.node;
		const { interval, nextRenderTime = 0, fromSitemap } = this.#plan();
		// A patch keeps our fields, and a put drops them.
		const kept = dice.chance(0.5) ? this.oracle.store.rows.get(key) : undefined;
		this.oracle.writeAsOutsider(key, { ...kept, nextRenderTime, effectiveInterval: interval, fromSitemap });
	}

	#plan() {
		const { dice, clock } = this.node;
		const lateMs = dice.pick([dice.between(-3 * SECOND, 3 * SECOND), dice.between(0, HOUR), undefined]);
		const nextRenderTime = lateMs === undefined ? undefined : clock.now() - lateMs;
		return { interval: dice.pick(INTERVALS), nextRenderTime, fromSitemap: dice.chance(0.3) };
	}

	#send(what, key, request) {
		this.oracle.note(() => `${what} ${key}`);
		this.node.time.spawn(() => request().catch(rethrowBugs));
	}

	#schedule(context, key) {
		const plan = { ...splitCacheKey(key), ...this.#plan() };
		return this.oracle.whileScheduling(key, () => schedulePages(context, [plan]));
	}

	async #remove(context, key) {
		const onAnswer = this.oracle.serving.removalSent(key);
		await this.oracle.pages.whileRemoving(key, () => removePages(context, [splitCacheKey(key)]));
		onAnswer();
	}

	async #invalidate(context, prefix, purge) {
		const onAnswer = this.oracle.serving.invalidationSent(prefix, purge);
		onAnswer(await invalidate(context, context.clock, `${prefix}*`, purge));
	}

	/** A pause that fails or loses its thread may stay in force until `resumeAll`. */
	async #pause(context, host) {
		const { time, dice } = this.node;
		this.#isPausing = true;
		await setPaused(context, { host }, true);
		// It may have been lifted while this thread was slow to answer.
		if (this.oracle.store.pausesById.size > 0) this.oracle.ledger.pauses.add(host);
		await time.sleep(dice.between(1, 1500));
		this.resumeAll();
		this.#isPausing = false;
	}

	/** As another node would, so that the pauses duty has to notice. */
	resumeAll() {
		this.oracle.ledger.pauses.clear();
		this.oracle.store.pausesById.clear();
	}
}
