import { after } from 'node:test';

const kept = new Set();
let isKeeping = false;

/** Keeps each shared Harper or fleet running from one suite to the next, until the last test of this process. */
export function keepBetweenSuites() {
	isKeeping = true;
	after(() => Promise.all([...kept].map((shared) => shared.destroy())));
}

/** To be called at the end of a suite. */
export async function keepOrDestroy(shared) {
	if (isKeeping) kept.add(shared);
	else await shared.destroy();
}
