import { rmSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { loadRocks } from '../../bench/queue-index/engines/rocks-binding.ts';
import { RocksSchedule } from '../../bench/queue-index/engines/rocks-schedule.ts';
import { storeAround } from '../../bench/queue-index/simulation/surroundings.ts';
import { scratchFolder } from '../support/harper.ts';
import { runStoreCase, STORE_CASES } from '../support/store-suite.ts';

let rocks;
let skip = false;
try {
	rocks = loadRocks();
} catch (error) {
	// CI sets this, so that the suite cannot pass there by being skipped.
	if (process.env.REQUIRE_ROCKSDB) throw error;
	skip = error.message;
}

describe('the store on RocksDB alone', { skip }, () => {
	let folder;
	let schedule;
	before(() => (schedule = new RocksSchedule(rocks, (folder = scratchFolder()))));
	after(async () => {
		await schedule.close();
		rmSync(folder, { recursive: true });
	});
	// This engine stores no pages or verdicts.
	for (const name of STORE_CASES.filter((one) => !/^pages | verdict/.test(one)))
		it(name, () => runStoreCase(name, storeAround(schedule)));
});
