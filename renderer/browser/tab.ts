import { once } from 'node:events';
import type { Protocol } from 'devtools-protocol';
import { userAgentOf, type Device } from '../devices.ts';
import { SIZE_QUESTION } from '../page/api.ts';
import type { Chromium } from './chromium.ts';
import type { Session } from './devtools.ts';
import { callPage, pageScript } from './page-script.ts';

type RequestHandler = (paused: Protocol.Fetch.RequestPausedEvent) => void;

/** Nobody looks at the window, and a small one is cheap to draw. The page is laid out for its device all the same. */
const WINDOW = { width: 16, height: 16 };

/** A tab in a browser context of its own, so that it shares no storage with any other. */
export class Tab {
	readonly session: Session;
	/** Also the id of its top frame. */
	readonly targetId: string;
	readonly device: Device;
	readonly chromium: Chromium;
	pageCount = 0;
	/** Decides on each request while a page is being rendered. Between pages, nothing goes out. */
	onRequest: RequestHandler | undefined;
	/** Answers the page script when it asks for an image's width and height. */
	sizeOfImage: ((url: string) => Promise<string>) | undefined;
	readonly #contextId: string;
	readonly #closed = new AbortController();
	/** The origins of every document since the tab was last cleared. */
	readonly #origins = new Set<string>();

	static async open(chromium: Chromium, device: Device): Promise<Tab> {
		const { browser } = chromium.connection;
		const { browserContextId } = await browser.send('Target.createBrowserContext', { disposeOnDetach: true });
		const { targetId } = await browser.send('Target.createTarget', { url: 'about:blank', browserContextId, ...WINDOW });
		const session = await chromium.connection.attach(targetId);
		const tab = new Tab(chromium, device, browserContextId, targetId, session);
		await Promise.all([
			browser.send('Browser.setDownloadBehavior', { behavior: 'deny', browserContextId }),
			session.send('Page.enable'),
			session.send('Page.addScriptToEvaluateOnNewDocument', { source: pageScript(chromium.loadsImages) }),
			session.send('Network.enable', { maxTotalBufferSize: 0, maxResourceBufferSize: 0 }),
			// The browser's cache would carry data from page to page. AssetCache keeps what may be shared.
			session.send('Network.setCacheDisabled', { cacheDisabled: true }),
			session.send('Network.setBypassServiceWorker', { bypass: true }),
			session.send('Fetch.enable'),
			// Without this a full Chromium draws no frame in so small a window, and lazy content never loads.
			session.send('Emulation.setFocusEmulationEnabled', { enabled: true }),
			session.send('Emulation.setUserAgentOverride', identityOf(device, chromium.version)),
			session.send('Emulation.setDeviceMetricsOverride', {
				...device.viewport,
				screenWidth: device.viewport.width,
				screenHeight: device.viewport.height,
				mobile: device.isMobile,
				deviceScaleFactor: 1,
				dontSetVisibleSize: true,
			}),
		]);
		return tab;
	}

	private constructor(chromium: Chromium, device: Device, contextId: string, targetId: string, session: Session) {
		this.chromium = chromium;
		this.device = device;
		this.#contextId = contextId;
		this.targetId = targetId;
		this.session = session;
		session.on('Fetch.requestPaused', (paused) => {
			if (this.onRequest) this.onRequest(paused);
			else session.post('Fetch.failRequest', { requestId: paused.requestId, errorReason: 'Aborted' });
		});
		session.on('Page.javascriptDialogOpening', async ({ type, message, defaultPrompt = '' }) => {
			const promptText = message === SIZE_QUESTION ? await this.sizeOfImage?.(defaultPrompt) : undefined;
			session.post('Page.handleJavaScriptDialog', { accept: type === 'beforeunload' || !!promptText, promptText });
		});
		session.on('Page.frameNavigated', ({ frame }) => {
			if (frame.url.startsWith('http')) this.#origins.add(new URL(frame.url).origin);
		});
	}

	/** Makes the tab as good as new. False if only a new context can be: another origin's frame has storage out of our reach. */
	async clear(): Promise<boolean> {
		if (this.#origins.size > 1) return false;
		const [origin] = this.#origins;
		if (origin !== undefined) await this.#clearOrigin(origin);
		// An answer that was never shown, such as a redirect, may have set a cookie too.
		await this.session.send('Network.clearBrowserCookies');
		this.#origins.delete(origin);
		return this.#origins.size === 0;
	}

	close(): void {
		const { connection } = this.chromium;
		connection.browser.post('Target.disposeBrowserContext', { browserContextId: this.#contextId });
		connection.detach(this.session);
		this.#closed.abort();
	}

	/** The page may write until it has been unloaded. The blank document that it leaves for inherits its origin. */
	async #clearOrigin(origin: string): Promise<void> {
		const { session } = this;
		const left = once(session.events, 'Page.frameNavigated', { signal: this.#closed.signal });
		await Promise.all([left, callPage(session, 'leave')]);
		await Promise.all([
			callPage(session, 'clearSession'),
			session.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' }),
			session.send('Page.resetNavigationHistory'),
		]);
	}
}

/** A page may look for Chrome in the user agent, or among the brands of `navigator.userAgentData`. */
function identityOf(device: Device, version: string): Protocol.Emulation.SetUserAgentOverrideRequest {
	const brands = ['Chromium', 'Google Chrome'].map((brand) => ({ brand, version }));
	const platform = device.isMobile ? 'Android' : 'Linux';
	return {
		userAgent: userAgentOf(device, version),
		acceptLanguage: 'en-US,en',
		userAgentMetadata: { brands, platform, mobile: device.isPhone, platformVersion: '', architecture: '', model: '' },
	};
}
