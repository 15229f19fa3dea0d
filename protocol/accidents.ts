/** Accidents, as `status` lists them, and the route that accepts one. */
import { closedObject, hostName } from './fields.ts';

/** Most good pages of a host would be displaced alike, so none is. */
export interface Accident {
	host: string;
	/** What the pages give, such as `HTTP 404`. */
	cause: string;
	since: number;
}

export const acceptRequest = closedObject({ host: hostName });

export interface Accepted {
	accepted: Accident[];
}

export interface TimedAccident extends Accident {
	/** Null while it lasts. One that nobody has accepted or mended after a day has `lapsed`, and takes effect. */
	end: { at: number; how: 'recovered' | 'accepted' | 'lapsed' } | null;
}
