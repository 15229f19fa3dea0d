import { loadTests } from './load.ts';

await loadTests('test/simulator');
