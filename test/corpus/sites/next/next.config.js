import { join } from 'node:path';
import { BUILT_RELEASE } from '../../server/release.js';

export default {
	distDir: '.local',
	assetPrefix: `/assets/${BUILT_RELEASE}`,
	generateBuildId: () => BUILT_RELEASE,
	compress: false,
	turbopack: { root: join(import.meta.dirname, '../..') },
	experimental: { cpus: 1 },
};
