import { QueueError, type Rejection } from '../../client/index.ts';
import { pagesCommand, printCount, type PagesFlags } from '../page-lists.ts';
import { connect } from '../remote.ts';

export const command = pagesCommand('render-now')
	.description('put pages ahead of all others, without moving their slots')
	.action(async (urls: string[], flags: PagesFlags): Promise<void> => {
		const client = connect(flags);
		const rejected: Rejection[] = [];
		let queued = 0;
		for (const [index, url] of urls.entries()) {
			try {
				queued += (await client.renderNow({ url, deviceType: flags.device })).queued;
			} catch (error) {
				if (!(error instanceof QueueError) || error.status !== 400) throw error;
				rejected.push({ index, reason: error.message });
			}
		}
		printCount(flags, 'queued', queued, rejected);
	});
