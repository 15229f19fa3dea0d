import { loadTests } from './load.ts';

await loadTests('test/simulator', 'test/threads', 'test/store/fake.test.ts');
