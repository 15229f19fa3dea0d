/** The calls that move rows between nodes. Every release must keep their shapes, or an upgraded node cannot rejoin. */
import type { Row } from '../domain/row.ts';
import type { Versions } from '../domain/versions.ts';
import type { ClusterStore, Excerpt, Excerpted, VersionedRecord } from '../ports/cluster-store.ts';
import type { Context } from '../sync/context.ts';

/** The head of a call has one of these fields. A call with none of them is a command. */
interface RowCall {
	/** Their owner stores those that it has never had. A row that it has deleted stays deleted. */
	offeredRows?: Row[];
	/** The peer stores those that are later than its own. */
	rowsToMerge?: VersionedRecord[];
	/** The answer has their `versions`. */
	versionsOf?: string[];
	/** The answer is an `Excerpt`. */
	excerptOf?: { table: Excerpted; after: string };
}

type Answer<Call> = Call extends { excerptOf: object }
	? Excerpt
	: Call extends { versionsOf: object }
		? { versions: Versions[] }
		: object;

export async function askPeer<Call extends RowCall>(
	{ peers }: Context,
	node: string,
	head: Call,
): Promise<Answer<Call>> {
	return (await peers!.call(node, { head, body: new Uint8Array() })).head as Answer<Call>;
}

/** The other end of `askPeer`. Undefined if the call is a command. */
export async function answerRowCall(
	context: Context,
	cluster: ClusterStore,
	call: RowCall,
): Promise<object | undefined> {
	if (call.excerptOf) return cluster.excerpt(call.excerptOf.table, call.excerptOf.after);
	if (call.versionsOf) return { versions: call.versionsOf.map((key) => cluster.versionsOf(key)) };
	if (call.rowsToMerge) return { taken: await cluster.merge('schedule', call.rowsToMerge) };
	if (!call.offeredRows) return undefined;
	const unknown = call.offeredRows.filter(({ cacheKey }) => cluster.versionsOf(cacheKey)[0] === 0);
	await context.writer.write(
		unknown.map((row) => ({ key: row.cacheKey, change: (stored) => (stored ? undefined : row) })),
	);
	return {};
}
