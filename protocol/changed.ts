/** The route by which a back end says that something has changed which pages were made from. */
import { z } from 'zod';
import { quote } from './errors.ts';
import { closedObject } from './fields.ts';
import { pattern } from './patterns.ts';

export const MAX_CHANGED_INPUTS = 1000;

const input = pattern.pipe(
	z.string().refine((text) => /^\/|\*/.test(text) || URL.canParse(text), {
		error: (issue) => `${quote(issue.input)} is not a valid URL`,
	}),
);

export const changedInputs = z
	.array(input, { error: 'must be a list of URLs or patterns' })
	.max(MAX_CHANGED_INPUTS, { error: `holds more than the limit of ${MAX_CHANGED_INPUTS} URLs or patterns` })
	.describe('URLs or patterns of what has changed, such as an answer of an API');

export const changedRequest = closedObject({
	inputs: changedInputs.min(1, { error: 'must hold at least one URL or pattern' }),
});

export type ChangedInput = z.input<typeof changedRequest>;

/** The answer of `changed`. */
export interface Changed {
	at: number;
	/** How many stored pages may have been made from these inputs without anybody knowing. */
	unknown: number;
}
