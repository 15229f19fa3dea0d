/** The stated limit of every input. docs/limits.md lists them for users. */

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
const MIB = 1024 * 1024;

/** Harper's own limit is 1,978 bytes, and an index entry also holds the time. */
export const MAX_KEY_BYTES = 1900;
export const MAX_HOST_LENGTH = 253;
export const MAX_DEVICE_LENGTH = 64;

export const MIN_INTERVAL_MS = SECOND_MS;
export const MAX_INTERVAL_MS = 366 * DAY_MS;
/** The last instant of the year 9999. */
export const MAX_TIME_MS = 253_402_300_799_999;

export const MAX_BATCH_ITEMS = 10_000;
/** Room for a full batch of the longest keys. */
export const MAX_BODY_BYTES = 32 * MIB;
export const MAX_WAIT_MS = MINUTE_MS;
export const MAX_WAITING_CLAIMS_PER_THREAD = 2000;
export const MAX_QUEUED_WRITES_PER_THREAD = 200_000;
export const MAX_LEASES = 500_000;
export const MAX_PAUSES = 10_000;
/** Longer than any URL that can be scheduled. */
export const MAX_PATTERN_LENGTH = 2000;
export const MAX_RULES = 1000;
export const MAX_RULE_LIST_ITEMS = 200;
export const MAX_RULE_TEXT_LENGTH = 2000;
export const MAX_INVALIDATIONS = 2000;
export const MAX_LISTED_PAGES = 1000;
export const MAX_REDIRECT_HOPS = 20;
export const MAX_STORED_ERROR_LENGTH = 500;
/** One wrong `retry-after` header must not close a host for good. */
export const MAX_RETRY_AFTER_MS = DAY_MS;
/** Harper's limit. A row that was written from outside may have a longer key than ours. */
export const MAX_STORED_KEY_BYTES = 1978;
export const MAX_FAILURES_PER_PAGE = 1000;
export const MAX_HISTORY_MS = 15 * MINUTE_MS;

export const MAX_METADATA_BYTES = MIB;
export const MAX_CONTENT_BYTES = 32 * MIB;
export const MAX_DECODED_BYTES = 64 * MIB;
/** A larger page is streamed. This much decodes in about a millisecond. */
export const MAX_WHOLE_ANSWER_BYTES = MIB / 2;
export const MAX_WAITING_CONTENT_BYTES = 256 * MIB;
/** In characters. Well above the longest job id, and the longest URL that can be scheduled. */
export const MAX_RESULT_TEXT_LENGTH = 4096;
export const MAX_RESULT_HEADERS = 1000;
/** In characters. What is cut is still too long to be replayed. */
export const MAX_HEADER_LENGTH = 16 * 1024;
/** Half of what Node's HTTP clients will read. */
export const MAX_REPLAYED_HEADER_BYTES = 8 * 1024;
