/** Writes text, comments and tags so that the parser reads each back as it was. A NUL is left out, and so is free to mark a style's place. */

const ESCAPES: Record<string, string> = {
	'&': '&amp;',
	'<': '&lt;',
	'>': '&gt;',
	'\u00a0': '&nbsp;',
	'\r': '&#13;',
	'\0': '',
};

export function textMarkup(text: string): string {
	// oxlint-disable-next-line no-control-regex
	return text.replace(/[&<>\u00a0\r\0]/g, (character) => ESCAPES[character]);
}

export function commentMarkup(text: string): string {
	return `<!--${parsedText(text).replace(/(?<=^-?|--!?)>/g, '&gt;')}-->`;
}

export function startTag(name: string, attributes: ReadonlyMap<string, string>): string {
	let tag = `<${name}`;
	for (const [attribute, value] of attributes) tag += ` ${attribute}="${textMarkup(value).replaceAll('"', '&quot;')}"`;
	return `${tag}>`;
}

/** For an element such as `<script>`, whose text has no entities. CSS, JSON and JavaScript read these escapes as what they replace. */
export function rawTextMarkup(name: string, given: string): string {
	const text = parsedText(given).replace(new RegExp(`</(?=${name})`, 'gi'), '<\\/');
	// After an open comment, `<script` would make the parser pass over the end tag.
	const commentAt = name === 'script' ? text.indexOf('<!--', Math.max(0, text.lastIndexOf('-->'))) : -1;
	if (commentAt === -1) return text;
	return text.slice(0, commentAt) + text.slice(commentAt).replace(/<(?=script)/gi, '\\u003c');
}

/** Where there are no entities, a carriage return cannot be kept. */
function parsedText(text: string): string {
	return text.replaceAll('\0', '').replace(/\r\n?/g, '\n');
}
