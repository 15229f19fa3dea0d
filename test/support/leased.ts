import { Rig } from './rig.ts';
import { HOUR, MIDNIGHT } from './samples.ts';

export const FAILURE = { outcome: 'error', error: 'timed out' };

/** An hourly page, due at midnight, and its first job. */
export async function leased(options = {}) {
	const rig = await Rig.start({ leaseTime: '30s', retryDelay: 0, ...options });
	await rig.schedule('page', { interval: HOUR, nextRenderTime: MIDNIGHT });
	return { rig, job: rig.claim()[0] };
}
