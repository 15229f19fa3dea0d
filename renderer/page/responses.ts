/** Notes what the page does with each answer. That tells its data from its beacons, whatever their URLs. */
import { waitForPromise } from './activity.ts';
import { USE_LEVELS, type ResponseUse } from './api.ts';
import { changes } from './changes.ts';
import { letTimePass } from './clock.ts';
import { replaceGetter, wrapMethod } from './wrap.ts';

/** No answer comes at once, so a frame or a short timer that was set with a request runs before its answer. */
const LATENCY_MS = 35;
/** A body that has arrived is handed over within this. The worker sees to one that has not. */
const HANDOVER_MS = 1000;

const uses = new Map<string, ResponseUse>();
const unreported = new Set<ResponseUse>();
/** By response, its headers, or XMLHttpRequest. */
const usesByOwner = new WeakMap<object, ResponseUse>();

/** Those that are new or have changed since the last call. */
export function takeUses(): ResponseUse[] {
	const taken = [...unreported];
	unreported.clear();
	return taken;
}

export function watchResponses(): void {
	watchFetch();
	watchHeaders();
	watchXmlHttpRequest();
}

function noteRequest(method: unknown, target: unknown): ResponseUse {
	const url = URL.parse(String(target), document.baseURI)?.href.split('#')[0];
	const request = `${String(method).toUpperCase()} ${url}`;
	const use = uses.get(request) ?? { request, level: 'unwanted', headers: [] };
	uses.set(request, use);
	unreported.add(use);
	changes.requests++;
	letTimePass(LATENCY_MS);
	return use;
}

function note(use: ResponseUse | undefined, level: ResponseUse['level'], facts?: Partial<ResponseUse>): void {
	if (!use) return;
	if (use.level === 'unwanted') changes.requests++;
	if (USE_LEVELS.indexOf(level) > USE_LEVELS.indexOf(use.level)) use.level = level;
	unreported.add(Object.assign(use, facts));
}

function noteHeader(owner: object, name: unknown): void {
	const use = usesByOwner.get(owner);
	if (use) note(use, 'status', { headers: [...new Set([...use.headers, String(name).toLowerCase()])] });
}

function watchFetch(): void {
	wrapMethod(window, 'fetch', (call, args) => {
		const [target, init] = args as [unknown, RequestInit | undefined];
		const given = target instanceof Request ? target : undefined;
		const use = noteRequest(init?.method ?? given?.method ?? 'GET', given?.url ?? target);
		use.isKeptAlive = init?.keepalive ?? given?.keepalive;
		const answer = (async (): Promise<Response> => {
			const response = (await (isLocal(use) ? waitForPromise('a blob', call(args)) : call(args))) as Response;
			usesByOwner.set(response, use);
			return response;
		})();
		return (init?.mode ?? given?.mode) === 'no-cors' ? answer : watchPromise(answer, use);
	});
	for (const name of ['json', 'text', 'arrayBuffer', 'blob', 'bytes', 'formData'] as const) {
		wrapMethod(Response.prototype, name, (call, args, response) => {
			note(usesByOwner.get(response), 'body', { reading: 'whole' });
			return waitForPromise('the body of an answer', call(args), HANDOVER_MS);
		});
	}
	wrapMethod(Response.prototype, 'clone', (call, args, response) => inherit(response, call(args) as Response));
	replaceGetter(Response.prototype, 'headers', inherit);
	replaceGetter(Response.prototype, 'body', (response, body) => (note(usesByOwner.get(response), 'body'), body));
	for (const name of ['ok', 'status'] as const) {
		replaceGetter(Response.prototype, name, (response, value) => (note(usesByOwner.get(response), 'status'), value));
	}
}

function isLocal({ request }: ResponseUse): boolean {
	return /^\w+ (?:blob|data):/.test(request);
}

function inherit<Heir extends object>(owner: object, heir: Heir): Heir {
	const use = usesByOwner.get(owner);
	if (use) usesByOwner.set(heir, use);
	return heir;
}

/** A request that fails or hangs has no answer to look at, so only its promise shows whether anybody wanted one. */
function watchPromise(promise: Promise<unknown>, use: ResponseUse): Promise<unknown> {
	function then(onAnswer: unknown, onFailure: unknown): Promise<unknown> {
		const next = Reflect.apply(Object.getPrototypeOf(promise).then, promise, [onAnswer, onFailure]) as Promise<unknown>;
		if (typeof onAnswer !== 'function') return watchPromise(next, use);
		note(use, 'wanted');
		return next;
	}
	// `await` skips the `then` of a promise whose constructor is the built-in one.
	Object.defineProperty(promise, 'constructor', { value: undefined, writable: true });
	// oxlint-disable-next-line unicorn/no-thenable -- It is a promise already.
	return Object.defineProperty(promise, 'then', { value: then, writable: true });
}

function watchHeaders(): void {
	for (const name of ['get', 'has'] as const) {
		wrapMethod(Headers.prototype, name, (call, args, headers) => (noteHeader(headers, args[0]), call(args)));
	}
	for (const name of ['forEach', 'entries', 'values', Symbol.iterator] as const) {
		wrapMethod(Headers.prototype, name, (call, args, headers) => (noteHeader(headers, '*'), call(args)));
	}
}

function watchXmlHttpRequest(): void {
	const { prototype } = XMLHttpRequest;
	const heard = new WeakSet<object>();
	wrapMethod(EventTarget.prototype, 'addEventListener', (call, args, target) => {
		if (target instanceof XMLHttpRequest && /^(?:load|loadend|progress|readystatechange)$/.test(String(args[0]))) {
			heard.add(target);
			note(usesByOwner.get(target), 'wanted');
		}
		return call(args);
	});
	wrapMethod(prototype, 'open', (call, args, request) => {
		usesByOwner.set(request, noteRequest(args[0], args[1]));
		return call(args);
	});
	wrapMethod(prototype, 'send', (call, args, request) => {
		changes.requests++;
		// A page may set its handler just after it sends.
		queueMicrotask(() => {
			const handler = request.onload ?? request.onloadend ?? request.onprogress ?? request.onreadystatechange;
			if (handler || heard.has(request)) note(usesByOwner.get(request), 'wanted');
		});
		return call(args);
	});
	for (const name of ['response', 'responseText', 'responseXML'] as const) {
		replaceGetter(prototype, name, (request, value) => {
			note(usesByOwner.get(request), 'body', request.readyState === request.LOADING ? { reading: 'parts' } : {});
			return value;
		});
	}
	replaceGetter(prototype, 'status', (request, value) => (note(usesByOwner.get(request), 'status'), value));
	wrapMethod(prototype, 'getResponseHeader', (call, args, request) => (noteHeader(request, args[0]), call(args)));
	wrapMethod(prototype, 'getAllResponseHeaders', (call, args, request) => (noteHeader(request, '*'), call(args)));
}
