/** The proofs are short by default. `FULL_PROOF=1` runs them at the size that test/README.md states. */
export function proofSize(short, full) {
	return process.env.FULL_PROOF === '1' ? full : short;
}
