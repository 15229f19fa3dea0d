import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';

let session: Session | undefined;

/** Profiles this thread from within, so no debugger port is opened. */
export async function startProfile(): Promise<void> {
	session = new Session();
	session.connect();
	await session.post('Profiler.enable');
	await session.post('Profiler.start');
}

export async function saveProfile(path: string): Promise<void> {
	if (!session) return;
	const { profile } = await session.post('Profiler.stop');
	session.disconnect();
	session = undefined;
	writeFileSync(path, JSON.stringify(profile));
}
