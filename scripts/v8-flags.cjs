const isNode20 = process.versions.node.startsWith('20.');

// The tests' processes end before most optimizing would pay, and would spend their first seconds on growing the heap.
exports.V8_FLAGS = isNode20
	? [
			'--interrupt-budget=2000000',
			'--baseline-batch-compilation-threshold=512',
			'--min-semi-space-size=32',
			'--semi-space-growth-factor=8',
			'--initial-old-space-size=256',
			// Otherwise each process that calls `fetch` optimizes its HTTP parser, and waits for that before it exits.
			'--liftoff-only',
			// With under 2 GB, which is what Harper gives a thread, V8 calls its built-in functions in a slower way.
			'--max-old-space-size=4096',
		]
	: [];

// The unit tests and the simulator run the same code for long enough, so they optimize sooner.
exports.BUSY_V8_FLAGS = isNode20 ? ['--interrupt-budget=300000', '--max-inlined-bytecode-size-cumulative=200'] : [];
