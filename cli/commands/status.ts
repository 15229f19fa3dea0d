import { fieldLines, printAnswer } from '../print.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';

export const command = remoteCommand('status')
	.description("show a node's backlog, leases and last sweep")
	.option('--options', 'also list the options in force')
	.action(async (flags: RemoteFlags & { options?: boolean }): Promise<void> => {
		const status = await connect(flags).status();
		const { options: _options, ...state } = status;
		printAnswer(flags, status, fieldLines(flags.options ? status : state));
	});
