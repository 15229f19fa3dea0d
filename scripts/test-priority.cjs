// Preloaded into each test's process, whose children inherit the priority. What costs most while it waits goes first.
const { getPriority, setPriority } = require('node:os');
const { isMainThread } = require('node:worker_threads');

/** @param {string} path */
function nicenessOf(path) {
	if (path.includes('test/cluster/')) return 0;
	// These only compute, so they fill whatever time is left.
	return path.includes('test/fast/') ? 14 : 4;
}

if (isMainThread) setPriority(Math.min(getPriority() + nicenessOf(process.argv[1]), 19));
