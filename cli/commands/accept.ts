import { printAnswer } from '../print.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';

export const command = remoteCommand('accept')
	.description("end a host's accident, and let what its pages give take effect")
	.argument('<host>', 'a host that status calls suspect')
	.action(async (host: string, flags: RemoteFlags): Promise<void> => {
		const answer = await connect(flags).accept({ host });
		const lines = answer.accepted.map(({ cause }) => `Pages of ${host} that give ${cause} are no longer held back.`);
		printAnswer(flags, answer, lines);
	});
