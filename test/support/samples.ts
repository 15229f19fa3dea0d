/** Times and addresses for tests' data. Unlike rig.ts, this loads none of the product. */
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const MIDNIGHT = Date.UTC(2030, 0, 1);

export const urlOf = (name, host = 'a.test') => `https://${host}/${name}`;
export const keyOf = (name, host) => `${urlOf(name, host)}|desktop`;
export const nameOf = (job) => /\/([^/]*)\|/.exec(job.key ?? job.cacheKey)[1];
export const range = (count) => Array.from({ length: count }, (_, index) => index);
