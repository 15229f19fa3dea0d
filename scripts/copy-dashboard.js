// Puts the dashboard's page, styles and chart library beside its compiled scripts, where the plugin serves them from.
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';

const { resolve } = createRequire(import.meta.url);
const own = ['index.html', 'style.css', 'tables.css', 'icon.svg'].map((name) => join('dashboard', name));
const library = ['uPlot.iife.min.js', 'uPlot.min.css'].map((name) => resolve(`uplot/dist/${name}`));

for (const path of [...own, ...library]) copyFileSync(path, join('dist/dashboard', basename(path)));
copyFileSync(resolve('uplot/LICENSE'), 'dist/dashboard/uPlot.LICENSE');
