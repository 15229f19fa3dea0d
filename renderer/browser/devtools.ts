/** The DevTools protocol, over the pipes of one Chromium. A general driver would spend more CPU on a page than we do. */
import { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping.js';
import { decode, encode, lengthOfMessage } from './cbor.ts';

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

interface Message {
	id?: number;
	sessionId?: string;
	method?: string;
	params?: unknown;
	result?: unknown;
	error?: { message: string };
}

interface PendingCommand {
	sessionId: string | undefined;
	resolve(result: unknown): void;
	reject(error: Error): void;
}

/** Room for the largest page in UTF-16, and well under the longest string that V8 can hold. */
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;

/** The browser or the tab has died, through no known fault of the page. */
export class BrowserGone extends Error {}

export class DevToolsConnection {
	readonly browser = new Session(this, undefined);
	/** Fires, with a `BrowserGone`, when the browser can no longer be reached. */
	readonly closed: AbortSignal;
	readonly #closer = new AbortController();
	readonly #output: Writable;
	readonly #pending = new Map<number, PendingCommand>();
	readonly #sessions = new Map<string | undefined, Session>([[undefined, this.browser]]);
	#lastId = 0;

	constructor(output: Writable, input: Readable) {
		this.closed = this.#closer.signal;
		EventEmitter.setMaxListeners(0, this.closed);
		this.#output = output;
		let chunks: Buffer[] = [];
		let [length, wanted] = [0, 0];
		input.on('data', (chunk: Buffer) => {
			chunks.push(chunk);
			if ((length += chunk.length) < wanted) return;
			let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
			while (rest.length >= (wanted = lengthOfMessage(rest))) {
				this.#receive(decode(rest) as Message);
				rest = rest.subarray(wanted);
			}
			[chunks, length] = [rest.length > 0 ? [rest] : [], rest.length];
			if (wanted > MAX_MESSAGE_BYTES) {
				input.destroy();
				this.close('the browser sent an answer that is too large');
			}
		});
		const close = (): void => this.close('the browser has stopped');
		input.on('close', close).on('error', close);
		output.on('error', close);
	}

	async attach(targetId: string): Promise<Session> {
		const { sessionId } = await this.browser.send('Target.attachToTarget', { targetId, flatten: true });
		const session = new Session(this, sessionId);
		this.#sessions.set(sessionId, session);
		return session;
	}

	/** Commands of the session that are still out are rejected. */
	detach({ id }: Session): void {
		this.#sessions.delete(id);
		this.#rejectPending(new BrowserGone('the tab has closed'), ({ sessionId }) => sessionId === id);
	}

	close(reason: string): void {
		this.#closer.abort(new BrowserGone(reason));
		this.#rejectPending(this.closed.reason as Error, () => true);
	}

	send(sessionId: string | undefined, method: string, params: unknown): Promise<unknown> {
		return new Promise((resolve, reject) => {
			this.closed.throwIfAborted();
			this.#pending.set(++this.#lastId, { sessionId, resolve, reject });
			// The parts, and the other commands of this turn, go out in one write.
			this.#output.cork();
			process.nextTick(() => this.#output.uncork());
			for (const part of encode({ id: this.#lastId, sessionId, method, params })) this.#output.write(part);
		});
	}

	#receive({ id, sessionId, method = '', params, result, error }: Message): void {
		if (id === undefined) return void this.#sessions.get(sessionId)?.events.emit(method, params);
		const command = this.#pending.get(id);
		this.#pending.delete(id);
		if (error) command?.reject(new Error(error.message));
		else command?.resolve(result);
	}

	#rejectPending(error: Error, isChosen: (command: PendingCommand) => boolean): void {
		for (const [id, command] of this.#pending) {
			if (!isChosen(command)) continue;
			this.#pending.delete(id);
			command.reject(error);
		}
	}
}

/** The commands and events of the browser itself, or of one tab. */
export class Session {
	readonly id: string | undefined;
	readonly events = new EventEmitter();
	readonly #connection: DevToolsConnection;

	constructor(connection: DevToolsConnection, id: string | undefined) {
		this.#connection = connection;
		this.id = id;
	}

	send<Method extends keyof Commands>(
		method: Method,
		...[params]: Commands[Method]['paramsType']
	): Promise<Commands[Method]['returnType']> {
		return this.#connection.send(this.id, method, params) as Promise<Commands[Method]['returnType']>;
	}

	/** For a command whose target may be gone by now, such as a request that the page has cancelled. */
	post<Method extends keyof Commands>(method: Method, ...params: Commands[Method]['paramsType']): void {
		this.send(method, ...params).catch(() => undefined);
	}

	/** Listens until the signal fires, or else for as long as the session lasts. */
	on<Name extends keyof Events>(name: Name, listener: (event: Events[Name][0]) => void, until?: AbortSignal): void {
		this.events.on(name, listener);
		until?.addEventListener('abort', () => this.events.off(name, listener));
	}
}
