export interface ConnectionOptions {
	/** A node's origin, such as `http://127.0.0.1:9926`. */
	url: string;
	username?: string;
	password?: string;
	/** Sent with every request. */
	headers?: Record<string, string>;
}

/** The queue refused a request, or could not be reached. */
export class QueueError extends Error {
	/** Undefined if there was no answer. */
	readonly status: number | undefined;

	constructor(message: string, status: number | undefined, options?: ErrorOptions) {
		super(message, options);
		this.status = status;
	}
}

/** Requests to the routes of one node. */
export class Connection {
	readonly url: string;
	readonly #headers: Record<string, string>;

	constructor({ url, username, password, headers }: ConnectionOptions) {
		this.url = url.replace(/\/+$/, '');
		this.#headers = { ...headers };
		if (username !== undefined) {
			this.#headers.authorization = `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}`;
		}
	}

	/** A GET without a body, else a POST of JSON. */
	async call<Answer>(route: string, body?: object, signal?: AbortSignal): Promise<Answer> {
		const post = body && {
			method: 'POST',
			headers: { 'content-type': 'application/json' },
			body: JSON.stringify(body),
		};
		return (await (await this.request(route, { ...post, signal })).json()) as Answer;
	}

	/** Throws a QueueError unless the answer is a success. */
	async request(route: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
		const headers = { ...this.#headers, ...init.headers };
		const answer = await fetch(`${this.url}/render_queue/${route}`, { ...init, headers }).catch((error: Error) => {
			init.signal?.throwIfAborted();
			const cause = error.cause instanceof Error ? error.cause.message : error.message;
			throw new QueueError(`cannot reach ${this.url}: ${cause}`, undefined, { cause: error });
		});
		if (answer.ok) return answer;
		throw new QueueError(
			`${route.split('?')[0]} answered ${answer.status}: ${causeIn(await answer.text())}`,
			answer.status,
		);
	}
}

function causeIn(body: string): string {
	try {
		return (JSON.parse(body) as { error?: string }).error ?? body;
	} catch {
		return body.slice(0, 200);
	}
}
