/** One Chromium, from its start to its end. */
import { spawn, type ChildProcess } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { DevToolsConnection } from './devtools.ts';

export interface LaunchOptions {
	executablePath: string;
	args: readonly string[];
	sandbox: boolean;
	loadsImages: boolean;
	/** A browser that answers nothing for this long has hung. */
	hangMs?: number;
}

const HANG_MS = 15_000;
const START_MS = 60_000;

const FLAGS = [
	'--headless',
	// Each page gets its scripts through this pipe, and in JSON they would be base64.
	'--remote-debugging-pipe=cbor',
	'--no-startup-window',
	'--no-first-run',
	'--no-default-browser-check',
	'--password-store=basic',
	'--use-mock-keychain',
	'--mute-audio',
	'--hide-scrollbars',
	'--disable-dev-shm-usage',
	'--disable-gpu',
	// It would take real time, which no page is given.
	'--disable-smooth-scrolling',
	// The browser asks for nothing that a page did not.
	'--disable-background-networking',
	'--disable-component-update',
	'--disable-component-extensions-with-background-pages',
	'--disable-default-apps',
	'--disable-extensions',
	'--disable-sync',
	'--disable-breakpad',
	'--disable-field-trial-config',
	'--no-pings',
	// Every tab runs as if it were in front.
	'--disable-background-timer-throttling',
	'--disable-backgrounding-occluded-windows',
	'--disable-renderer-backgrounding',
	'--disable-ipc-flooding-protection',
	// A page and its frames stay in one target, where we see each of their requests, and end when it is left.
	'--disable-site-isolation-trials',
	'--disable-back-forward-cache',
	'--block-new-web-contents',
];

/** Each request passes through the browser's own process to reach us, and this saves it the trip to another. */
const ENABLED_FEATURES = ['NetworkServiceInProcess2'];

const DISABLED_FEATURES = [
	'Translate',
	'MediaRouter',
	'OptimizationHints',
	'AutofillServerCommunication',
	'HttpsUpgrades',
	'Prerender2',
	'PaintHolding',
	// Each of these makes a new frame or process for a navigation, which costs more than a small page does.
	'RenderDocument',
	'ProactivelySwapBrowsingInstance',
	'SpareRendererForSitePerProcess',
	// A script that is compiled as it arrives misses the code that V8 has kept from the last page.
	'ScriptStreaming',
	'BackgroundResourceFetch',
];

export class Chromium {
	readonly connection: DevToolsConnection;
	readonly loadsImages: boolean;
	/** The major version. */
	version = '';
	readonly #process: ChildProcess;
	readonly #ended: Promise<void>;
	#lastOutput = '';

	static async launch(options: LaunchOptions): Promise<Chromium> {
		const chromium = new Chromium(options);
		try {
			await chromium.#ping(START_MS);
		} catch {
			await chromium.close();
			throw new Error(
				`${options.executablePath} did not start; in a container, try --no-sandbox\n${chromium.#lastOutput}`,
			);
		}
		const hangMs = options.hangMs ?? HANG_MS;
		const watchdog = setInterval(() => chromium.#ping(hangMs).catch(() => undefined), hangMs / 3).unref();
		chromium.connection.closed.addEventListener('abort', () => clearInterval(watchdog));
		return chromium;
	}

	private constructor(options: LaunchOptions) {
		const profile = mkdtempSync(join(tmpdir(), 'render-sweep-chromium-'));
		this.loadsImages = options.loadsImages;
		// In a process group of its own it misses a Ctrl-C, and so lasts until the last render. It ends when its pipe closes.
		this.#process = spawn(options.executablePath, flagsOf(options, profile), {
			stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
			detached: process.platform !== 'win32',
		});
		const [, , stderr, commands, messages] = this.#process.stdio;
		stderr?.on('data', (chunk: Buffer) => (this.#lastOutput = (this.#lastOutput + chunk).slice(-2000)));
		this.connection = new DevToolsConnection(commands as Writable, messages as Readable);
		this.connection.closed.addEventListener('abort', () => this.#kill());
		this.#ended = new Promise((resolve) => this.#process.on('exit', resolve).on('error', resolve))
			.then(() => this.connection.close('the browser has stopped'))
			.then(() => rm(profile, { recursive: true, force: true, maxRetries: 3 }))
			.catch(() => undefined);
	}

	get isAlive(): boolean {
		return !this.connection.closed.aborted;
	}

	/** The memory of all its processes, without files that they map. Only Linux says; elsewhere it is 0. */
	async memoryBytes(): Promise<number> {
		const { processInfo } = await this.connection.browser.send('SystemInfo.getProcessInfo');
		const statuses = await Promise.all(
			processInfo.map(({ id }) => readFile(`/proc/${id}/status`, 'utf8').catch(() => '')),
		);
		const kilobytes = statuses.flatMap((status) => status.match(/(?<=^Rss(?:Anon|Shmem):\s+)\d+/gm) ?? []);
		return 1024 * kilobytes.reduce((sum, amount) => sum + Number(amount), 0);
	}

	/** Its profile is thrown away, so there is nothing to shut down gently. */
	close(): Promise<void> {
		this.connection.close('the browser was closed');
		return this.#ended;
	}

	async #ping(timeoutMs: number): Promise<void> {
		const timer = setTimeout(() => this.connection.close('the browser has hung'), timeoutMs);
		const { product } = await this.connection.browser.send('Browser.getVersion').finally(() => clearTimeout(timer));
		this.version = /\d+/.exec(product)?.[0] ?? '';
	}

	#kill(): void {
		const { pid } = this.#process;
		try {
			if (pid !== undefined) process.kill(process.platform === 'win32' ? pid : -pid, 'SIGKILL');
		} catch {
			// All of its processes have ended already.
		}
	}
}

function flagsOf({ args, sandbox, loadsImages }: LaunchOptions, profile: string): string[] {
	// Chromium reads only the last such flag, so the user's features are added to ours.
	const withUsers = (prefix: string, features: readonly string[]): string => {
		const users = args.filter((arg) => arg.startsWith(prefix)).map((arg) => arg.slice(prefix.length));
		return prefix + [...features, ...users].join(',');
	};
	return [
		...FLAGS,
		`--user-data-dir=${profile}`,
		// Chromium refuses to sandbox itself as root.
		...(sandbox && process.getuid?.() !== 0 ? [] : ['--no-sandbox']),
		...(loadsImages ? [] : ['--blink-settings=imagesEnabled=false']),
		...args,
		withUsers('--enable-features=', ENABLED_FEATURES),
		withUsers('--disable-features=', DISABLED_FEATURES),
	];
}
