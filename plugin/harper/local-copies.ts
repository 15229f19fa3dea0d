/**
 * A node whose plugin has not started tells every peer of a write. A peer that does not hold the record then keeps a
 * placeholder: its version and indexed fields. That is neither a copy nor a delete.
 */
import type { Entry, HarperTable } from './api.ts';

/** Undocumented. */
const INVALIDATED = 1;

export function isPlaceholder({ metadataFlags = 0, residencyId }: Entry = {}): boolean {
	return (metadataFlags & INVALIDATED) !== 0 && Boolean(residencyId);
}

/** This node's copy of a record, or its delete. It is empty if the node has neither. */
export function localCopy(table: HarperTable, key: string): Entry {
	const entry = table.primaryStore?.getEntry(key);
	return entry && !isPlaceholder(entry) ? entry : {};
}

/** Drops this node's copy or placeholder, and tells no peer. A delete stays. */
export function evict(table: HarperTable, key: string): unknown {
	const entry = table.primaryStore?.getEntry(key);
	return (entry?.value || isPlaceholder(entry)) && table.evict?.(key, entry!.value ?? {}, entry!.version);
}
