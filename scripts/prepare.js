// npm runs this in a checkout, for an install from git, and in an unpacked tarball, which is built and has no sources.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (existsSync('tsconfig.json')) execSync('npm run --silent build', { stdio: 'inherit' });
