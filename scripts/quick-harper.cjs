// Preloaded into the tests' embedded Harpers, which start some forty times. It tunes Node, and leaves Harper as it is.
const { setFlagsFromString } = require('node:v8');
const { isMainThread } = require('node:worker_threads');
const { cacheModules } = require('./module-cache.cjs');
const { V8_FLAGS } = require('./v8-flags.cjs');

if (process.env.ROOTPATH && !process.env.HARPER_BIN) {
	if (isMainThread) for (const flag of V8_FLAGS) setFlagsFromString(flag);
	cacheModules();
}
