// npm runs this in a checkout, for an install from git, and in an unpacked tarball, which is built and has no sources.
// An install from git runs it twice.
import { existsSync } from 'node:fs';

if (existsSync('tsconfig.json')) (await import('./stale.js')).buildIfStale();
