/** docs/rendering.md lists these for users. */

const MIB = 1024 * 1024;

export const MAX_METADATA_BYTES = MIB;
export const MAX_CONTENT_BYTES = 32 * MIB;
export const MAX_DECODED_BYTES = 64 * MIB;
/** Half of what Node's HTTP clients will read. */
export const MAX_REPLAYED_HEADER_BYTES = 8 * 1024;
