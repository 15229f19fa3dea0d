/** The proofs are short by default. `FULL_PROOF=1` runs them at the size that docs/guarantees.md states. */
export const proofSize = (short, full) => (process.env.FULL_PROOF === '1' ? full : short);
