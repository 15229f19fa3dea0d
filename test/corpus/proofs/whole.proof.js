import { sameAsPlain } from './same-as-plain.js';
import { proof } from './support.js';

proof('whole', 'With no rule, a page has the text, links and metadata that a plain Chromium shows', () =>
	sameAsPlain(),
);
