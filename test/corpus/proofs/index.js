// oxlint-disable import/no-unassigned-import
// The proofs share one process, and so each site's references.
import './references.proof.js';
import './whole.proof.js';
import './slow.proof.js';
import './delays.proof.js';
import './failures.proof.js';
import './screenshots.proof.js';
import './checks.proof.js';
