// For `node --import`, where Node cannot strip types itself.
import { register } from 'node:module';

register('./typescript-hooks.js', import.meta.url);
