// The tests' processes end before most optimizing would pay, and would spend their first seconds on growing the heap.
exports.V8_FLAGS = process.versions.node.startsWith('20.')
	? [
			'--interrupt-budget=2000000',
			'--baseline-batch-compilation-threshold=512',
			'--min-semi-space-size=32',
			'--semi-space-growth-factor=8',
			'--initial-old-space-size=256',
		]
	: [];
