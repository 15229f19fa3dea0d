import { readFile } from '../../importer/read-file.ts';

/** All that a file with this content lists, when it arrives in chunks of `chunkBytes`. */
export async function findingsOf(content, { chunkBytes = 65_536, encoding, column, baseUrl, ...file } = {}) {
	const whole = Buffer.from(content);
	async function* bytes() {
		for (let at = 0; at < whole.length; at += chunkBytes) yield whole.subarray(at, at + chunkBytes);
	}
	const findings = [];
	for await (const some of readFile({ bytes: bytes(), close() {}, ...file }, { encoding, column, baseUrl }))
		findings.push(...some);
	return findings;
}

export async function urlsOf(content, settings) {
	return (await findingsOf(content, settings)).flatMap(({ row }) => row?.url ?? []);
}

export async function remarksOf(content, settings) {
	return (await findingsOf(content, settings)).flatMap(({ reason }) => reason ?? []);
}
