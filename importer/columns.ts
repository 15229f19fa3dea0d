/** Which column of a table, or key of an object, holds which field. */
import { quote } from '../protocol/errors.ts';
import { UnreadableFile, type Finding } from './finding.ts';

const URL_NAMES = ['url', 'loc', 'pageurl', 'urls', 'uri'];
/** These may as well head streets or page numbers. Site crawlers call their first column "address", in each language. */
const LOOSE_URL_NAMES =
	'address adresse dirección indirizzo endereço adres адрес アドレス 地址 link links href location page pages'.split(
		' ',
	);
/** The names that people give each field, best first, in lower case and without punctuation. */
const FIELD_NAMES = {
	url: [...URL_NAMES, ...LOOSE_URL_NAMES],
	deviceType: ['devicetype', 'device'],
	interval: ['interval', 'intervalms', 'effectiveinterval', 'cadence'],
	changefreq: ['changefreq', 'changefrequency', 'frequency'],
	lastmod: ['lastmod', 'lastmodified', 'modified', 'updated'],
	nextRenderTime: ['nextrendertime'],
	offset: ['offset'],
	fromSitemap: ['fromsitemap'],
	state: ['state'],
	statusCode: ['statuscode', 'httpstatuscode', 'httpstatus', 'httpcode', 'responsecode'],
	contentType: ['mimetype', 'contenttype'],
	/** A crawler's word for the content type, such as "Image". Only the values tell it from a shop's own types. */
	resourceType: [] as string[],
};

export type Field = keyof typeof FIELD_NAMES;
export type Fields = { [Name in Field]?: unknown };
export type Places = Map<Field, number>;

export const STARTS_AS_URL = /^\W*https?:\/\//i;
export const MEDIA_TYPE = /^(text|image|application|font|audio|video|binary)\/[\w.+-]+/i;
export const STATUS_CODE = /^(0|[1-5]\d\d|999)(?=([.,]0+)?( |$))/;
export const RESOURCE_WORD =
	/^(css|stylesheet|js|(java)?script|image|font|video|audio|pdf|xml|json|png|jpe?g|gif|svg|webp|other)s?$/i;
const ASSET = /\.(jpe?g|png|gif|webp|avif|svg|ico|css|m?js|woff2?|mp4)([?#]|$)/i;
const STATUS_WORD = /stat|code|http|c[oó]di|kod|état|статус|код|ステータス|状态|狀態|상태/;

function plainName(name: string): string {
	return name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
}

export function placesByName(names: readonly string[]): Places {
	const plain = names.map(plainName);
	const places: Places = new Map();
	for (const [field, known] of Object.entries(FIELD_NAMES)) {
		const name = known.find((candidate) => plain.includes(candidate));
		if (name !== undefined) places.set(field as Field, plain.indexOf(name));
	}
	return places;
}

/** Exports name their columns in any language, so the first `rows` tell what the names do not. */
export function locateFields(names: readonly string[], rows: readonly string[][], urlName?: string): Places {
	const places = placesByName(names);
	const columns = names.map((name, place) => ({
		place,
		name: plainName(name),
		values: rows.map((row) => row[place] ?? '').filter((value) => value !== ''),
	}));
	const find = (field: Field, fits: (values: string[], name: string) => boolean): void => {
		const found = columns.find(({ values, name }) => fits(values, name));
		if (found && !places.has(field)) places.set(field, found.place);
	};
	const url = urlName === undefined ? findUrls(names, rows, places.get('url')) : placeOfName(names, urlName);
	if (url !== undefined) places.set('url', url);
	// A shop's table may give the type of each product's photo, so a type counts only if it fits the rows' own URLs.
	const areAssets =
		url !== undefined &&
		mostly(
			rows.map((row) => row[url] ?? ''),
			ASSET,
		);
	const fitsUrls = (types: string[]): boolean => areAssets || types.some((type) => /html/i.test(type));
	find('contentType', (values) => mostly(values, MEDIA_TYPE) && fitsUrls(values));
	find('resourceType', (values) => mostly(values, /^html$/i, RESOURCE_WORD) && fitsUrls(values));
	const areCodes = (values: string[]): boolean =>
		mostly(values, STATUS_CODE) && values.every((value) => STATUS_CODE.test(value) || !/^\d/.test(value));
	const hasSuccess = (values: string[]): boolean => areCodes(values) && values.some((code) => code.startsWith('200'));
	find('statusCode', (values, name) => STATUS_WORD.test(name) && hasSuccess(values));
	find('statusCode', (values, name) => name === 'status' && areCodes(values) && values.some((code) => code !== '0'));
	const isCrawl = columns[places.get('contentType') ?? -1]?.values.some((type) => /html/i.test(type));
	if (isCrawl) find('statusCode', (values) => values.length > 1 && hasSuccess(values));
	return places;
}

function placeOfName(names: readonly string[], wanted: string): number {
	const place = names.findIndex((name) => plainName(name) === plainName(wanted));
	if (place < 0) throw new UnreadableFile(`has no column ${quote(wanted)}, only ${quote(names.join(', '))}`);
	return place;
}

function findUrls(names: readonly string[], rows: readonly string[][], named: number | undefined): number | undefined {
	if (named !== undefined && URL_NAMES.includes(plainName(names[named]))) return named;
	const counts = names.map((_, place) => rows.filter((row) => isAddress(row[place]) && !ASSET.test(row[place])).length);
	if (named !== undefined && rows.some((row) => isAddress(row[named]))) return named;
	// Every row has its page, and only some have a canonical or a redirect.
	const filled = names.map((_, place) => (counts[place] > 0 ? rows.filter((row) => isAddress(row[place])).length : 0));
	const fullest = [...names.keys()].filter((place) => filled[place] > 0.9 * Math.max(...filled));
	const whole = fullest.filter((place) => rows.some((row) => STARTS_AS_URL.test(row[place] ?? '')));
	const [first, ...others] = whole.length > 0 ? whole : fullest;
	const rivals = others.filter((other) => rows.filter((row) => row[other] === row[first]).length < rows.length / 2);
	if (rivals.length === 0) return first ?? named ?? (rows.length > 1 ? rows[0].findIndex(isAddress) : undefined);
	const listed = [first, ...rivals].map((place) => quote(names[place])).join(' and ');
	throw new UnreadableFile(`has URLs in ${listed}; rename the column of the pages to "url", or give it in --column`);
}

/** A URL, or a path as analytics tools list them. */
export function isAddress(cell = ''): boolean {
	return STARTS_AS_URL.test(cell) || /^\/(?![/*])\S*$/.test(cell);
}

function mostly(values: readonly string[], ...patterns: RegExp[]): boolean {
	return values.filter((value) => patterns.some((pattern) => pattern.test(value))).length > values.length / 2;
}

export function fieldsOf(values: readonly unknown[], places: Places): Fields {
	const fields: Fields = {};
	for (const [field, place] of places) fields[field] = values[place];
	return fields;
}

/** A misspelt name would otherwise lose its values silently. */
export function warnOfUnused(names: readonly string[], places: Places, line: number): Finding[] {
	const used = new Set(places.values());
	const unused = names.filter((name, index) => name !== '' && !used.has(index));
	return unused.length === 0 ? [] : [{ kind: 'warning', line, reason: `not used: ${quote(unused.join(', '))}` }];
}
