/** Keeps a file from the internet from sending us to the machines that only we can reach. */
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';

export interface Network {
	resolve(host: string): Promise<LookupAddress[]>;
	isPublic(address: string): boolean;
}

export const REAL_NETWORK: Network = {
	resolve: (host) => lookup(host, { all: true }),
	isPublic(address) {
		const parsed = ipaddr.process(address);
		// A NAT64 gateway passes such an address on to the IPv4 address that it ends in.
		const reached = parsed.range() === 'rfc6052' ? ipaddr.fromByteArray(parsed.toByteArray().slice(-4)) : parsed;
		return reached.range() === 'unicast';
	},
};
