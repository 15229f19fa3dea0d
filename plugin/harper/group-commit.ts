/** Has the writes of one turn of the event loop share a commit. Of two for one key, the later is kept. */
export function groupCommit<Item extends { key: string }>(
	commit: (items: readonly Item[]) => Promise<void>,
): (item: Item) => Promise<void> {
	let items = new Map<string, Item>();
	let committed: Promise<void>;

	function commitGroup(): Promise<void> {
		const group = [...items.values()];
		items = new Map();
		return commit(group);
	}

	return (item) => {
		if (items.size === 0) committed = new Promise(setImmediate).then(commitGroup);
		const group = items.set(item.key, item);
		// A group that fails is tried again item by item, so that one bad item stops no other.
		return committed.catch((error: unknown) => (group.size > 1 ? commit([item]) : Promise.reject(error)));
	};
}
