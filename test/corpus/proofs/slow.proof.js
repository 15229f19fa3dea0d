import { sameAsPlain } from './same-as-plain.js';
import { proof } from './support.js';

proof('slow', 'A page is whole with the CPU slowed six times', () => sameAsPlain({ cpuSlowdown: 6 }));
