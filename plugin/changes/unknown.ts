/** Counts the stored pages whose inputs are not known. */
import { areChecksOn } from '../domain/checks.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { hasKnownInputs } from './page-inputs.ts';

/** Up to this many pages are counted for each request. */
const MAX_COUNTED_AT_ONCE = 1000;
/** Of a site that has outgrown its last count. */
const SAMPLE_SIZE = 100;
const PREFIX = 'unknown inputs ';

interface SavedCount {
	unknown: number;
	isLarge: boolean;
}

/** Shares the background count of this node's pages with its peers, and with its own next start. */
export async function saveUnknown({ store, node, options }: Context, stored: number, unknown: number): Promise<void> {
	const name = PREFIX + node;
	const count: SavedCount = { unknown, isLarge: stored > MAX_COUNTED_AT_ONCE };
	const saved = (await store.checkpoints.read(name)).get(name) as SavedCount | undefined;
	if (!saved && !areChecksOn(options())) return;
	if (saved?.unknown !== unknown || saved.isLarge !== count.isLarge) {
		await store.checkpoints.write(new Map([[name, count]]));
	}
}

/** Exact on a small site. On a large one it is what the owners last counted. */
export async function countUnknown(context: Context): Promise<number> {
	const { store, options } = context;
	const saved = await store.checkpoints.read(PREFIX);
	const counts = ownersOf(context).flatMap((owner) => (saved.get(PREFIX + owner) as SavedCount | undefined) ?? []);
	const counted = counts.reduce((sum, { unknown }) => sum + unknown, 0);
	if (counts.some(({ isLarge }) => isLarge)) return counted;
	for await (const keys of store.pages.scanKeys(MAX_COUNTED_AT_ONCE + 1)) {
		const isSmall = keys.length <= MAX_COUNTED_AT_ONCE;
		const pages = await Promise.all((isSmall ? keys : keys.slice(0, SAMPLE_SIZE)).map((key) => store.pages.read(key)));
		const unknown = pages.filter((page) => page && !hasKnownInputs(page)).length;
		return isSmall && options().replicas === null ? unknown : Math.max(unknown, counted);
	}
	return options().replicas === null ? 0 : counted;
}
