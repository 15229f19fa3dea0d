/**
 * The proofs are short by default. `FULL_PROOF=1` runs them at the size that test/README.md states, and
 * `npm run test:fast` at their quick size.
 */
export function proofSize(short, full, quick = short) {
	if (process.env.FULL_PROOF === '1') return full;
	return process.env.QUICK_PROOF === '1' ? quick : short;
}
