import { mixBits } from '../../plugin/core/hash.ts';

/** A repeatable `Math.random`, with 52 bits. */
export function seededRandom(seed) {
	let state = mixBits(seed);
	const next = () => mixBits((state = (state + 0x9e3779b9) | 0)) >>> 0;
	return () => ((next() >>> 12) * 2 ** 32 + next()) / 2 ** 52;
}
