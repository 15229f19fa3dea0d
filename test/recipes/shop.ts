import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '../renderer/support.ts';

export const SHELL = '<!doctype html><meta charset="utf-8"><script defer src="/app.js"></script><div id="root"></div>';

const APPLICATION = `
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const Status = ({ code }) => <><meta name="prerender-status-code" content={code} /><h1>Status {code}</h1></>;

function Shop({ name }) {
	const [prices, setPrices] = useState();
	useEffect(() => void fetch('/prices.json').then((answer) => answer.json()).then(setPrices), []);
	if (!prices) return 'Loading';
	if (name === 'broken') return <Status code="500" />;
	if (name === 'old') return <><Status code="301" /><meta name="prerender-header" content={'Location: ' + location.origin + '/products/kettle'} /></>;
	return name in prices ? <><title>{name}</title><h1>{name + ' costs ' + prices[name]}</h1></> : <Status code="404" />;
}

createRoot(document.getElementById('root')).render(<Shop name={(location.hash || location.pathname).split('/').pop()} />);`;

/** Writes a single-page React shop, whose HTML is an empty shell, and returns its folder. */
export async function writeShop(parent) {
	const folder = join(parent, 'shop');
	mkdirSync(folder);
	writeFileSync(join(folder, 'index.html'), SHELL);
	writeFileSync(join(folder, 'app.js'), await bundle(APPLICATION));
	writeFileSync(join(folder, 'prices.json'), JSON.stringify({ kettle: '€25', teapot: '€18' }));
	return folder;
}
