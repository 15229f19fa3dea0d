import { request } from 'node:http';

/** One request on a connection of its own. It costs a fraction of a `fetch`, and decodes nothing. */
export function exchange(url, { body, ...options }) {
	return new Promise((resolve, reject) => {
		function onAnswer(answer) {
			const chunks = [];
			answer.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
			answer.on('end', () => {
				const bytes = Buffer.concat(chunks);
				resolve({ status: answer.statusCode, headers: answer.headers, bytes, text: bytes.toString() });
			});
		}
		const asked = request(url, { agent: false, ...options }, onAnswer);
		asked.on('timeout', () => asked.destroy(new Error(`${url} did not answer`)));
		asked.on('error', reject).end(body);
	});
}
