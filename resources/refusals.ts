import { systemClock } from '../plugin/core/clock.ts';
import { messageOf, Refusal, Unavailable } from '../plugin/core/errors.ts';
import { quietLog } from '../plugin/core/log.ts';
import { harper } from '../plugin/harper-host.ts';
import { json, type Answer } from './http.ts';

const log = quietLog((line) => harper.logger.error(line), systemClock);

/** Anything unforeseen is a failure of the store. A 503 makes renderers send their results again. */
export function toRefusal(error: unknown): Answer {
	if (!(error instanceof Refusal)) {
		log.warn('a request failed', (error as Error | undefined)?.stack ?? messageOf(error));
		return toRefusal(new Unavailable(messageOf(error)));
	}
	const refusal = json({ error: error.message }, error.status);
	if (error.status === 429 || error instanceof Unavailable) refusal.headers['retry-after'] = '1';
	return refusal;
}
