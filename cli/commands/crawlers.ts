import { Option } from 'commander';
import ms from 'ms';
import type { CrawlerLogQuery, CrawlerRequest } from '../../client/index.ts';
import { CRAWLERS } from '../../protocol/crawlers.ts';
import { MAX_LISTED_REQUESTS, RESULT_GROUP_NAMES, SERVING_RESULTS } from '../../protocol/serving.ts';
import { wholeNumber } from '../arguments.ts';
import { printAnswer } from '../print.ts';
import { connect, remoteCommand, type RemoteFlags } from '../remote.ts';

export const command = remoteCommand('crawlers')
	.description('show what crawlers asked for lately, and what they got')
	.addOption(new Option('--crawler <name>', 'only this crawler').choices(CRAWLERS))
	.addOption(new Option('--result <result>', 'only these answers').choices([...SERVING_RESULTS, ...RESULT_GROUP_NAMES]))
	.option('--match <pattern>', 'only these URLs')
	.option('--limit <count>', 'most requests (default: 100)', wholeNumber(1, MAX_LISTED_REQUESTS))
	.action(async (flags: RemoteFlags & CrawlerLogQuery): Promise<void> => {
		const { crawler, result, match, limit } = flags;
		const log = await connect(flags).crawlerLog({ crawler, result, match, limit });
		const lines = log.requests.length > 0 ? log.requests.map(toLine) : ['No such request is in the log.'];
		printAnswer(flags, log, [...lines, ...log.unreachable.map((node) => `The node ${node} did not answer.`)]);
	});

function toLine({ at, crawler, status, result, ageMs, url }: CrawlerRequest): string {
	const age = ageMs === null ? '-' : `${ms(ageMs)} old`;
	return [new Date(at).toJSON(), crawler.padEnd(10), status, result.padEnd(10), age.padEnd(9), url].join('  ');
}
