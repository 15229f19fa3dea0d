import type { Device } from '../devices.ts';
import { Chromium, type LaunchOptions } from './chromium.ts';
import { Tab } from './tab.ts';

export interface PoolOptions extends LaunchOptions {
	/** A browser that grows past this is replaced. */
	maxMemoryBytes: number;
}

/** Chromium leaks a little with each page, and these bound it where its memory cannot be read. */
const MAX_PAGES_PER_TAB = 200;
const MAX_PAGES_PER_BROWSER = 2000;
const MEMORY_CHECK_MS = 1000;
/** A page that does not unload in this time is closed with its context. */
const CLEAR_MS = 3000;

/** A browser, and how it is being used. */
interface Member {
	chromium: Chromium;
	pageCount: number;
	openTabs: number;
	isRetired: boolean;
	memoryCheckedAt: number;
}

/** Hands out clean tabs, and replaces a browser that has died or swollen. */
export class TabPool {
	readonly #options: PoolOptions;
	readonly #members = new Map<Chromium, Member>();
	/** Tabs that are being cleared, or are clear. One that could not be cleared resolves to undefined. */
	#idle: { device: Device; tab: Promise<Tab | undefined> }[] = [];
	#current: Promise<Member>;
	#isClosed = false;

	/** Starts Chromium now, so that a broken one stops the command before it uses up any page's attempts. */
	static async open(options: PoolOptions): Promise<TabPool> {
		const pool = new TabPool(options);
		await pool.#current;
		return pool;
	}

	private constructor(options: PoolOptions) {
		this.#options = options;
		this.#current = this.#launch();
	}

	async chromeVersion(): Promise<string> {
		return (await this.#current).chromium.version;
	}

	async take(device: Device): Promise<Tab> {
		const index = this.#idle.findIndex((idle) => idle.device === device);
		const used = index === -1 ? undefined : await this.#idle.splice(index, 1)[0].tab;
		if (used && this.#isUsable(this.#members.get(used.chromium))) return used;
		if (used) this.discard(used);

		// Chained, so that renders which find the browser gone start one new browser between them.
		const launch = (): Promise<Member> => this.#launch();
		this.#current = this.#current.then((member) => (this.#isUsable(member) ? member : launch()), launch);
		const member = await this.#current;
		member.openTabs++;
		return Tab.open(member.chromium, device).catch((error: unknown) => {
			member.openTabs--;
			this.#retire(member);
			throw error;
		});
	}

	/** Takes back a tab after a page. It is cleared while the page is being reported. */
	giveBack(tab: Tab, mayReuse: false | Promise<boolean>): void {
		const member = this.#members.get(tab.chromium);
		if (member) this.#countPage(member);
		if (!mayReuse || ++tab.pageCount >= MAX_PAGES_PER_TAB || !this.#isUsable(member)) return this.discard(tab);
		this.#idle.push({ device: tab.device, tab: this.#clear(tab, mayReuse) });
	}

	discard(tab: Tab): void {
		tab.close();
		const member = this.#members.get(tab.chromium);
		if (member && --member.openTabs === 0 && member.isRetired) void member.chromium.close();
	}

	async close(): Promise<void> {
		this.#isClosed = true;
		await this.#current.catch(() => undefined);
		await Promise.all([...this.#members.keys()].map((chromium) => chromium.close()));
	}

	async #launch(): Promise<Member> {
		if (this.#isClosed) throw new Error('the renderer was closed');
		const chromium = await Chromium.launch(this.#options);
		const member = { chromium, pageCount: 0, openTabs: 0, isRetired: false, memoryCheckedAt: -Infinity };
		this.#members.set(chromium, member);
		chromium.connection.closed.addEventListener('abort', () => this.#members.delete(chromium));
		return member;
	}

	#isUsable(member: Member | undefined): boolean {
		return member !== undefined && member.chromium.isAlive && !member.isRetired;
	}

	async #clear(tab: Tab, mayReuse: Promise<boolean>): Promise<Tab | undefined> {
		const timer = setTimeout(() => tab.close(), CLEAR_MS);
		const isClear = (await mayReuse) && (await tab.clear().catch(() => false));
		clearTimeout(timer);
		if (!isClear) this.discard(tab);
		return isClear ? tab : undefined;
	}

	#countPage(member: Member): void {
		if (++member.pageCount >= MAX_PAGES_PER_BROWSER) return this.#retire(member);
		if (performance.now() - member.memoryCheckedAt < MEMORY_CHECK_MS) return;
		member.memoryCheckedAt = performance.now();
		member.chromium.memoryBytes().then(
			(bytes) => bytes > this.#options.maxMemoryBytes && this.#retire(member),
			() => undefined,
		);
	}

	/** Renders that are under way finish in it, and the last of them closes it. */
	#retire(member: Member): void {
		member.isRetired = true;
		for (const { tab } of this.#idle.splice(0)) void tab.then((idle) => idle && this.discard(idle));
		if (member.openTabs === 0) void member.chromium.close();
	}
}
