import type { Command } from 'commander';
import type { PauseScope } from '../client/index.ts';
import { printAnswer } from './print.ts';
import { connect, remoteCommand, type RemoteFlags } from './remote.ts';

/** Both commands list every pause that is then in force, since a resume lifts only its own. */
export function pauseCommand(name: 'pause' | 'resume'): Command {
	return remoteCommand(name)
		.option('--host <name>', 'only the pages of this host')
		.option('--node <name>', 'only on this node')
		.action(async ({ host, node, ...flags }: RemoteFlags & PauseScope): Promise<void> => {
			const state = await connect(flags)[name]({ host, node });
			printAnswer(flags, state, state.pauses.length > 0 ? state.pauses.map(describePause) : ['Nothing is paused']);
		});
}

function describePause({ host = 'every host', node = 'every node' }: PauseScope): string {
	return `Paused: ${host} on ${node}`;
}
