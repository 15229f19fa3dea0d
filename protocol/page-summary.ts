/** What a reader would notice of a page. */
import { isUtf8 } from 'node:buffer';
import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';
import { Parser, type Handler } from 'htmlparser2';
import { hashText } from './hash.ts';
import { ONE_TIME_META, withoutTimesAndIds } from './one-time-values.ts';

export interface PageSummary {
	title: string;
	/** In characters, without markup, scripts and styles. */
	textLength: number;
	/** A hash that nonces, tokens and timestamps do not change. It is a whole number above 0. */
	fingerprint: number;
}

/** Crawlers read no further than this. */
export const MAX_COMPARED_BYTES = 2 * 1024 * 1024;
export const MAX_TITLE_LENGTH = 100;
/** Chromium's parser nests no deeper either. */
const MAX_DEPTH = 512;

const MEANINGFUL_ATTRIBUTES = ['href', 'src', 'alt', 'title', 'content', 'rel', 'hreflang', 'itemprop'];

const READ_ATTRIBUTES = new Set([...MEANINGFUL_ATTRIBUTES, 'type', 'name', 'http-equiv']);
/** An ampersand in their text starts no entity. */
const RAW_TEXT_ELEMENTS = new Set(['script', 'iframe', 'noembed', 'noframes', 'plaintext', 'xmp']);

/** Most attributes are classes, styles and data. It neither decodes nor keeps those. */
class SelectiveParser extends Parser {
	override onattribend(...end: Parameters<Parser['onattribend']>): void {
		const pending = this as unknown as { attribname: string; attribvalue: string };
		const isRead = READ_ATTRIBUTES.has(pending.attribname);
		pending.attribvalue = isRead ? decodeHTMLAttribute(pending.attribvalue) : '';
		if (isRead) super.onattribend(...end);
	}
}

interface Reading {
	title: string;
	text: string;
	/** The text, links, images, meta tags and structured data, without code, styles, comments and forms' values. */
	meaning: string;
}

/** Content that is not HTML has no title and no text. */
export function summarize(statusCode: number, contentType: string | undefined, content: Buffer): PageSummary {
	const source = content.toString(isUtf8(content) ? 'utf8' : 'latin1', 0, MAX_COMPARED_BYTES);
	const isHtml = contentType === undefined || /html/i.test(contentType);
	const reading = { title: '', text: '', meaning: isHtml ? '' : source };
	for (let rest = isHtml ? source : ''; rest !== '';) rest = readHtml(rest, reading);
	return {
		title: collapse(reading.title).slice(0, MAX_TITLE_LENGTH).toWellFormed(),
		textLength: collapse(reading.text).length,
		fingerprint: (hashText(`${statusCode} ${withoutTimesAndIds(collapse(reading.meaning))}`) >>> 0) + 1,
	};
}

/** The pattern passes over a single space, since replacing each of those takes five times as long. */
function collapse(text: string): string {
	return text.replace(/\s{2,}|[^\S ]/g, ' ').trim();
}

/**
 * Adds to `reading`, and returns what it left unread. Each tag costs the parser as much as there are open elements, so it
 * stops at one that is nested too deeply, and a new parser goes on from there.
 */
function readHtml(html: string, reading: Reading): string {
	let place: 'text' | 'title' | 'data' | 'code' = 'text';
	let svgDepth = 0;
	let depth = 0;
	let rest = '';
	let isRawText = false;
	const handler: Partial<Handler> = {
		onopentagname(): void {
			if (++depth <= MAX_DEPTH) return;
			rest = html.slice(html.lastIndexOf('<', parser.endIndex));
			parser.pause();
		},
		onopentag(name, attributes): void {
			isRawText = RAW_TEXT_ELEMENTS.has(name);
			if (name === 'svg') svgDepth++;
			if (name === 'title' && svgDepth === 0) place = 'title';
			if (name === 'style' || name === 'script') place = attributes.type === 'application/ld+json' ? 'data' : 'code';
			if (place === 'code') return;
			if (name === 'meta' && ONE_TIME_META.test(attributes.name ?? attributes['http-equiv'] ?? '')) return;
			for (const attribute of MEANINGFUL_ATTRIBUTES) {
				if (attributes[attribute]) reading.meaning += ` ${attributes[attribute]} `;
			}
		},
		ontext(source): void {
			if (place === 'code') return;
			const text = isRawText || !source.includes('&') ? source : decodeHTML(source);
			if (place === 'text') reading.text += text;
			if (place === 'title') reading.title += text;
			reading.meaning += text;
		},
		onclosetag(name): void {
			depth--;
			if (name === 'svg') svgDepth--;
			place = 'text';
			isRawText = false;
			reading.meaning += ' ';
		},
	};
	// Told to leave entities alone, the parser skips through text and values in one step.
	const parser = new SelectiveParser(handler, { decodeEntities: false });
	parser.end(html);
	return rest;
}
