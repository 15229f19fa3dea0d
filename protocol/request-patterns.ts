/** The patterns of a rule's `optional` and `reads`. After a `#`, one may name a GraphQL operation. */
import { z } from 'zod';
import { compilePattern, pattern } from './patterns.ts';

export type RequestTest = (url: string, operation?: string) => boolean;

const OPERATION = /^[a-z_]\w{0,199}$/i;

export const requestPattern = pattern.refine((text) => OPERATION.test(text.split('#')[1] ?? 'any'), {
	error: 'must have the name of a GraphQL operation after its #',
});

/** A bare name stands for that operation at any URL. */
export const operationOrPattern = z.preprocess(
	(value) => (typeof value === 'string' && OPERATION.test(value.trim()) ? `*#${value.trim()}` : value),
	requestPattern,
);

export function compileRequestPatterns(patterns: readonly string[] = []): RequestTest {
	const tests = patterns.map((text): RequestTest => {
		const [address, named] = text.split('#');
		const matches = compilePattern(address);
		return (url, operation) => (named === undefined || named === operation) && matches(url);
	});
	return (url, operation) => tests.some((test) => test(url, operation));
}
