/** Decoding and parsing a page can take a second, so each of Harper's threads has a thread of its own do it. */
import { Worker } from 'node:worker_threads';
import { decodeUpTo } from '../../protocol/content-coding.ts';
import { HttpError, messageOf, Unavailable } from '../../protocol/errors.ts';
import { examinePage, type Examination, type PageFacts } from '../../protocol/examine-page.ts';
import type { Answer } from '../../protocol/examine-thread.ts';
import { MAX_WAITING_CONTENT_BYTES } from '../../protocol/limits.ts';
import type { StoredPage } from '../ports/page-store.ts';

/** This much takes about as long as handing it over. */
const EXAMINED_IN_PLACE_BYTES = 8192;

let thread: Worker | undefined;
const waiting: ((answer: Answer) => void)[] = [];
let waitingBytes = 0;

/** Undefined if the page is empty. Throws a 400 or 413 if it cannot be decoded, and a 503 if it may be sent again. */
export async function examine(examination: Examination & { content: Buffer }): Promise<PageFacts | undefined> {
	const { content, encoding } = examination;
	const decoded = decodeUpTo(EXAMINED_IN_PLACE_BYTES, content, encoding);
	if (decoded) return examinePage(examination, decoded);
	if (waitingBytes + content.length > MAX_WAITING_CONTENT_BYTES) {
		throw new Unavailable(`over ${MAX_WAITING_CONTENT_BYTES} bytes of content are waiting to be decoded; try again`);
	}
	thread ??= startThread();
	thread.postMessage(examination);
	thread.ref();
	waitingBytes += content.length;
	const answer = await new Promise<Answer>((resolve) => waiting.push(resolve));
	waitingBytes -= content.length;
	if ('facts' in answer) return answer.facts;
	throw new HttpError(answer.status, answer.message);
}

/** Undefined if the page cannot be read. */
export function examineStored(
	{ statusCode, headers, encoding, readContent }: StoredPage,
	needs: Pick<Examination, 'needsSummary' | 'needsStableDigest'>,
): Promise<PageFacts | undefined> {
	return readContent()
		.then((content) => examine({ content, encoding, statusCode, headers, ...needs }))
		.catch(() => undefined);
}

function startThread(): Worker {
	let message = 'the thread that examines pages has stopped';
	// Harper's own flags would load its preloaded modules again.
	const started = new Worker(new URL('../../protocol/examine-thread.js', import.meta.url), { execArgv: [] });
	started.on('message', (answer: Answer) => {
		waiting.shift()!(answer);
		if (waiting.length === 0) started.unref();
	});
	started.on('error', (error) => (message += ` (${messageOf(error)})`));
	return started.on('exit', () => {
		thread = undefined;
		for (const resolve of waiting.splice(0)) resolve({ status: 503, message });
	});
}
