import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** One request on a connection of its own. It costs a fraction of a `fetch`, and decodes nothing. */
export async function exchange(url, { body, ...options }) {
	const answer = await new Promise((resolve, reject) => {
		request(url, { agent: false, ...options }, resolve)
			.on('error', reject)
			.end(body);
	});
	const bytes = await buffer(answer);
	return { status: answer.statusCode, headers: answer.headers, bytes, text: bytes.toString() };
}
