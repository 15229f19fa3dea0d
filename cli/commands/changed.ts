import { sayCount } from '../../protocol/words.ts';
import { printAnswer } from '../print.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';

export const command = remoteCommand('changed')
	.description('check the pages that were made from these URLs, now')
	.argument('<input...>', 'the URL of an answer, a script or a page; or a pattern, quoted for the shell')
	.action(async (inputs: string[], flags: RemoteFlags): Promise<void> => {
		const answer = await connect(flags).changed({ inputs });
		const when = new Date(answer.at).toJSON();
		const lines = [`Pages that were made from ${sayCount(inputs.length, 'input')} are due as of ${when}.`];
		if (answer.unknown > 0) {
			lines.push(`The inputs of ${sayCount(answer.unknown, 'page')} are not known. Use invalidate for those.`);
		}
		printAnswer(flags, answer, lines);
	});
