/** What the page waits for that is neither time nor a request. The clock stands still meanwhile. */
import { realClearTimeout, realNow, realSetTimeout } from './native.ts';
import { wrapConstructor, wrapMethod } from './wrap.ts';

const MAX_BROWSER_WORK_MS = 10_000;
/** Nothing says whether a socket or a worker will answer, so all of them together may hold the page for this long. */
const MAX_CHANNELS_MS = 6000;
const FIRST_MESSAGE_MS = 3500;
const REPLY_MS = 1500;
/** The first messages tend to come in a burst. */
const BURST_MESSAGES = 10;
const BURST_GAP_MS = 50;

/** By class, the methods whose promises the browser settles from another thread. */
const BROWSER_WORK: Record<string, string> = {
	Blob: 'text arrayBuffer bytes',
	Cache: 'match matchAll put keys delete',
	CacheStorage: 'open match keys has delete',
	CookieStore: 'get getAll set delete',
	FileSystemDirectoryHandle: 'getFileHandle getDirectoryHandle',
	FileSystemFileHandle: 'getFile',
	IDBFactory: 'databases',
	MediaCapabilities: 'decodingInfo',
	MediaDevices: 'enumerateDevices',
	Navigator: 'getBattery',
	NavigatorUAData: 'getHighEntropyValues',
	OfflineAudioContext: 'startRendering',
	OffscreenCanvas: 'convertToBlob',
	Permissions: 'query',
	ServiceWorkerContainer: 'getRegistration getRegistrations',
	StorageManager: 'estimate persisted getDirectory',
	SubtleCrypto: 'digest encrypt decrypt sign verify importKey exportKey generateKey deriveKey deriveBits',
};

export const activity = {
	waits: new Set<{ what: string }>(),
	/** The page got a message that nobody could ask for again. */
	hasStream: false,
	onEnd: (): void => undefined,
};

/** Returns the function that ends the wait. */
export function beginWait(what: string, maxMs = MAX_BROWSER_WORK_MS, onEnd?: () => void): () => void {
	const wait = { what };
	const timer = realSetTimeout(end, maxMs);
	activity.waits.add(wait);
	function end(): void {
		realClearTimeout(timer);
		if (!activity.waits.delete(wait)) return;
		onEnd?.();
		activity.onEnd();
	}
	return end;
}

export function waitForPromise(what: string, promise: unknown, maxMs?: number): unknown {
	return (promise as Promise<unknown>).finally(beginWait(what, maxMs));
}

function waitForEvent(what: string, target: unknown, events: readonly string[]): unknown {
	const end = beginWait(what);
	for (const event of events) (target as EventTarget).addEventListener(event, end);
	return target;
}

export function watchBrowserWork(): void {
	for (const [name, methods] of Object.entries(BROWSER_WORK)) {
		const prototype = Reflect.get(window, name)?.prototype as Record<string, unknown> | undefined;
		for (const method of methods.split(' '))
			wrapMethod(prototype, method, (call, args) => waitForPromise(name, call(args)));
	}
	for (const name of ['compile', 'instantiate', 'compileStreaming', 'instantiateStreaming'] as const) {
		wrapMethod(WebAssembly, name, (call, args) => waitForPromise('WebAssembly', call(args)));
	}
	wrapMethod(window, 'createImageBitmap', (call, args) => waitForPromise('a bitmap', call(args)));
	wrapMethod(HTMLCanvasElement.prototype, 'toBlob', (call, [callback, ...format]) => {
		call([(blob: Blob | null): unknown => (end(), (callback as BlobCallback)(blob)), ...format]);
		const end = beginWait('a canvas');
	});
	wrapMethod(IDBFactory.prototype, 'open', (call, args) =>
		waitForEvent('IndexedDB', call(args), ['success', 'error', 'blocked']),
	);
	wrapMethod(IDBDatabase.prototype, 'transaction', (call, args) =>
		waitForEvent('IndexedDB', call(args), ['complete', 'abort']),
	);
	for (const name of ['readAsText', 'readAsDataURL', 'readAsArrayBuffer'] as const) {
		wrapMethod(FileReader.prototype, name, (call, args, reader) => {
			call(args);
			waitForEvent('FileReader', reader, ['loadend']);
		});
	}
	// Its holder may be waiting for a timer, so only the browser's own delay in granting a lock is waited for.
	wrapMethod(window.LockManager?.prototype, 'request', (call, args) => {
		const [callback, end] = [args.at(-1) as (lock: unknown) => unknown, beginWait('a lock', REPLY_MS)];
		const granted = call([...args.slice(0, -1), (lock: unknown) => (end(), callback(lock))]) as Promise<unknown>;
		return granted.finally(end);
	});
}

export function watchChannels(): void {
	let leftMs = MAX_CHANNELS_MS;
	const expecters = new WeakMap<object, (maxMs: number) => void>();
	for (const name of ['WebSocket', 'EventSource', 'Worker']) {
		wrapConstructor<EventTarget>(name, (construct, args) => {
			const channel = construct(args);
			let [end, messages] = [(): void => undefined, 0];
			function expectMessage(maxMs: number): void {
				end();
				const since = realNow();
				if (leftMs > 0) end = beginWait(`a ${name}`, Math.min(maxMs, leftMs), () => (leftMs -= realNow() - since));
			}
			// A worker that the page wrote itself is a helper, such as a compressor.
			const isSource = !/^(?:blob|data):/.test(String(args[0]));
			channel.addEventListener('message', () => {
				activity.hasStream ||= isSource;
				if (++messages <= BURST_MESSAGES && isSource) expectMessage(BURST_GAP_MS);
				else end();
			});
			for (const event of ['error', 'close']) channel.addEventListener(event, () => end());
			expecters.set(channel, (maxMs) => expectMessage(messages === 0 ? FIRST_MESSAGE_MS : maxMs));
			expectMessage(FIRST_MESSAGE_MS);
			return channel;
		});
	}
	wrapMethod(WebSocket.prototype, 'send', (call, args, socket) => (expecters.get(socket)?.(REPLY_MS), call(args)));
	wrapMethod(Worker.prototype, 'postMessage', (call, args, worker) => (expecters.get(worker)?.(REPLY_MS), call(args)));
}
