import { Command } from 'commander';
import { QueueClient } from '../client/queue-client.ts';
import { credentialsFromEnvironment } from './serve/credentials.ts';

export interface RemoteFlags {
	url: string;
	json?: boolean;
}

/** A command that talks to a server. */
export function remoteCommand(name: string): Command {
	return new Command(name)
		.option('--url <url>', 'the server', 'http://127.0.0.1:9926')
		.option('--json', 'print JSON')
		.addHelpText('after', '\nCredentials come from HDB_ADMIN_USERNAME and HDB_ADMIN_PASSWORD.');
}

export function connect({ url }: RemoteFlags): QueueClient {
	return new QueueClient({ url, ...credentialsFromEnvironment() });
}
