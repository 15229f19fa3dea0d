import { act } from './actions.ts';
import { call } from './api.ts';

interface PauseState {
	paused: boolean;
	pausedHosts: string[];
}

/** Without a host it means everything. A resume also lifts a pause that was set for this node alone. */
export function setPaused(isPaused: boolean, node: string, host?: string): void {
	const isInForce = (state: PauseState): boolean =>
		host === undefined ? state.paused : state.pausedHosts.includes(host);
	act(async () => {
		const state = await call<PauseState>(isPaused ? 'pause' : 'resume', { host });
		if (!isPaused && isInForce(state)) await call('resume', { host, node });
		return `${isPaused ? 'Paused' : 'Resumed'} ${host ?? 'the queue'}.`;
	});
}
