import { Readable } from 'node:stream';
import { Importer } from '../../importer/importer.ts';
import type { OpenFile } from '../../importer/read-file.ts';
import { fail } from '../../importer/report.ts';
import { Walk } from '../../importer/walk.ts';
import { HttpError, messageOf } from '../../protocol/errors.ts';
import type { ImportRequest } from '../../protocol/import.ts';
import type { ImportReport } from '../../protocol/sitemaps.ts';
import { pacer } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { sitemapTarget } from './target.ts';

const MAX_IMPORTS_PER_THREAD = 2;

let importsUnderWay = 0;

/** Schedules what a URL or a file lists. It removes nothing, and goes on to the end even if the caller hangs up. */
export async function importOnce(context: Context, asked: ImportRequest, file: Buffer): Promise<ImportReport> {
	if (importsUnderWay === MAX_IMPORTS_PER_THREAD) {
		throw new HttpError(429, `${MAX_IMPORTS_PER_THREAD} imports are under way already, which is the limit`);
	}
	const url = asked.url === undefined ? undefined : new URL(asked.url);
	const open = async (): Promise<OpenFile> => ({ bytes: Readable.from([file]), byteLength: file.length, close() {} });
	const walk = new Walk(url ?? { label: 'the list', open }, { allowHosts: asked.anyHost ? ['*'] : [] });
	const rules = { interval: asked.interval, isSitemap: url !== undefined, pace: pacer(context.clock) };
	const importer = new Importer(sitemapTarget(context), rules);
	const { report } = importer;
	importsUnderWay++;
	try {
		await importer.read(walk, url && walk.label);
	} catch (error) {
		fail(report, { source: walk.label, reason: `could not be stored: ${messageOf(error)}` });
	} finally {
		importsUnderWay--;
	}
	// A rejection quotes its line, which would let the caller read any text that only this node can reach.
	if (!url || report.found > 0) return report;
	return { ...report, rejected: report.rejected.slice(0, report.partial ? 1 : 0), warnings: [] };
}
