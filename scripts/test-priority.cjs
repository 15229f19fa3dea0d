// Preloaded into each test's process, whose children inherit the priority. What costs most while it waits goes first.
const { getPriority, setPriority } = require('node:os');
const { isMainThread } = require('node:worker_threads');

if (isMainThread && !/test\/cluster\/|\/fleet-/.test(process.argv[1])) setPriority(Math.min(getPriority() + 4, 19));
