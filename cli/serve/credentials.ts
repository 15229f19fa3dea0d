import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Credentials {
	username: string;
	password: string;
}

export function credentialsFromEnvironment(): Credentials | undefined {
	const { HDB_ADMIN_USERNAME: username, HDB_ADMIN_PASSWORD: password } = process.env;
	return password ? { username: username || 'admin', password } : undefined;
}

/** Harper keeps the administrator of its first run, so credentials that we make are kept beside its data. */
export function credentialsOfRoot(root: string): Credentials {
	const path = join(root, 'credentials.json');
	if (!existsSync(path)) {
		const made = { username: process.env.HDB_ADMIN_USERNAME || 'admin', password: randomBytes(12).toString('hex') };
		writeFileSync(path, JSON.stringify(made), { mode: 0o600 });
	}
	return JSON.parse(readFileSync(path, 'utf8')) as Credentials;
}

export function basicAuthorization({ username, password }: Credentials): string {
	return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
