/** Hides the secrets that URLs carry, in any text that may quote one. */

const PASSWORD = /(\/\/[^\s/?#:]*:)[^\s/?#]+@/g;
const QUERY = /\?[^\s"]+/g;

export function maskPasswords(text: string): string {
	return text.replace(PASSWORD, '$1***@');
}

/** A copy of a JSON value, without the passwords and queries of the URLs in its text. */
export function maskUrlSecrets<Value>(value: Value): Value {
	const mask = (_key: string, field: unknown): unknown =>
		typeof field === 'string' ? maskPasswords(field).replace(QUERY, '?***') : field;
	return JSON.parse(JSON.stringify(value), mask) as Value;
}

/** The name of a parameter or a field that holds a credential. */
export const SECRET_NAME =
	/token|secret|passw|credential|signature|session|jwt|csrf|xsrf|auth(?!or(?!i[sz]))|api[-_]?key|^(?:key|sig|sid)$/i;
export const JSON_WEB_TOKEN = /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g;
