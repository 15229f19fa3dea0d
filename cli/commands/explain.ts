import { fieldLines, printAnswer } from '../print.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';
import type { ExplainedAccount } from '../../protocol/page-history.ts';
import { sayCount, sayDuration } from '../../protocol/words.ts';

export const command = remoteCommand('explain')
	.description('say what a page is waiting for, and when it is next rendered')
	.argument('<page>', 'its URL')
	.option('--device <type>', 'its device type')
	.action(async (url: string, flags: RemoteFlags & { device?: string }): Promise<void> => {
		const explanation = await connect(flags).explain({ url, deviceType: flags.device });
		const { account, ...fields } = explanation as { account?: ExplainedAccount | null };
		printAnswer(flags, explanation, [...fieldLines(fields), ...(account ? accountLines(account) : [])]);
	});

function accountLines({
	at,
	durationMs,
	waits,
	requests,
	moreRequests,
	errors,
	atFault,
	rule,
}: ExplainedAccount): string[] {
	const requestLines = requests.map(({ part, method, url, operation, statusCode, error, durationMs: tookMs }) => {
		const ending = [statusCode, error, tookMs === undefined ? 'never ended' : sayDuration(tookMs)].filter(Boolean);
		return `  ${part.padEnd(8)}  ${method} ${url}${operation ? `#${operation}` : ''}  ${ending.join(', ')}`;
	});
	return [
		'',
		`Its render of ${new Date(at).toJSON()} took ${sayDuration(durationMs)}.`,
		...waits.map((wait) => `  waited    ${sayDuration(wait.ms)} for ${wait.for}`),
		...requestLines,
		...(moreRequests ? [`  and ${sayCount(moreRequests, 'more request')}`] : []),
		...errors.map((error) => `  error     ${error}`),
		...(atFault ? [`At fault: ${atFault}`] : []),
		...(rule ? [`A rule that would help: ${rule}`] : []),
	];
}
