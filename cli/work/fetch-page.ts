import type { Job, Rendering } from '../../client/index.ts';
import { MAX_DECODED_BYTES } from '../../plugin/pages/limits.ts';
import { deviceOf } from './devices.ts';
import { isHtml, verdictOfHead, verdictOfRobots } from './verdict.ts';

const SCANNED_BYTES = 512 * 1024;
/** Comments and scripts are matched only to be passed over. No branch backtracks past the next `<`. */
const META_TAG = /<!--[^]*?(?:-->|$)|<(script|style|template|textarea)\b[^]*?(?:<\/\1|$)|(<meta\s[^<>]{0,2000}>)/gi;

/** The page as its origin sends it, with no script run. */
export async function fetchPage({ url, deviceType }: Job, signal: AbortSignal): Promise<Rendering> {
	const answer = await fetch(url, {
		headers: { 'user-agent': deviceOf(deviceType).userAgent, accept: 'text/html,*/*;q=0.8' },
		redirect: 'manual',
		signal,
	});
	const { status: statusCode } = answer;
	const headers = Object.fromEntries(answer.headers);
	const verdict = verdictOfHead(url, statusCode, headers);
	if (verdict) {
		await answer.body?.cancel();
		return verdict;
	}
	const content = await readContent(answer);
	const rules = isHtml(headers) ? robotsRulesIn(content.toString('latin1', 0, SCANNED_BYTES)) : [];
	return verdictOfRobots(statusCode, rules) ?? { statusCode, headers, content };
}

async function readContent({ body }: Response): Promise<Buffer> {
	const chunks: Uint8Array[] = [];
	let byteLength = 0;
	for await (const chunk of body ?? []) {
		byteLength += chunk.length;
		if (byteLength > MAX_DECODED_BYTES) throw new RangeError(`larger than the limit of ${MAX_DECODED_BYTES} bytes`);
		chunks.push(chunk);
	}
	return Buffer.concat(chunks);
}

function robotsRulesIn(html: string): string[] {
	return [...html.matchAll(META_TAG)].flatMap(([, , tag]) => {
		if (!tag || !/\sname\s*=\s*["']?robots["'\s/>]/i.test(tag)) return [];
		return /\scontent\s*=\s*(?:["']([^"']*)|([^\s>]+))/i.exec(tag)?.slice(1).find(Boolean) ?? [];
	});
}
