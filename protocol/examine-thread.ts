/** The entry of a worker thread that examines pages, one at a time, and answers in order. */
import { parentPort } from 'node:worker_threads';
import { decode } from './content-coding.ts';
import { HttpError, messageOf } from './errors.ts';
import { examinePage, type Examination, type PageFacts } from './examine-page.ts';

export type Answer = { facts: PageFacts | undefined } | { status: number; message: string };

function answer(examination: Examination): Answer {
	const { buffer, byteOffset, length } = examination.content;
	try {
		return { facts: examinePage(examination, decode(Buffer.from(buffer, byteOffset, length), examination.encoding)) };
	} catch (error) {
		return { status: error instanceof HttpError ? error.status : 500, message: messageOf(error) };
	}
}

parentPort?.on('message', (examination: Examination) => parentPort!.postMessage(answer(examination)));
