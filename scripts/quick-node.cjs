// Preloaded into every Node that the tests start. It tunes Node for a short life, and leaves the program as it is.
const { setFlagsFromString } = require('node:v8');
const { isMainThread } = require('node:worker_threads');
const { cacheModules } = require('./module-cache.cjs');
const { V8_FLAGS } = require('./v8-flags.cjs');

const isHarper = Boolean(process.env.ROOTPATH);

if (!isHarper || !process.env.HARPER_BIN) {
	if (isMainThread) for (const flag of V8_FLAGS) setFlagsFromString(flag);
	if (isHarper) cacheModules();
}
