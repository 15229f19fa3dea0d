import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';

export const CORPUS = join(import.meta.dirname, '..');
const TYPES = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

export const builtFolderOf = (name) => join(CORPUS, name === 'next' ? 'sites/next/.local' : `.local/${name}`);
export const etagOf = (body) => `"${createHash('sha1').update(body).digest('base64url')}"`;

/** The answer for a file whose name changes with its content, or nothing. */
export function fileAnswer(folder, path, transform = (text) => text) {
	const [file, type] = [join(folder, path), TYPES[extname(path)]];
	if (!type || !existsSync(file)) return undefined;
	const body = Buffer.from(transform(readFileSync(file, 'utf8')));
	const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'public, max-age=31536000, immutable' };
	return { body, headers: { ...headers, etag: etagOf(body) } };
}
