// Lets Node 20 run the tests. They have no types, and the product's modules are taken from the build.
import { existsSync } from 'node:fs';

const ROOT = new URL('..', import.meta.url).href;

/** @type {import('node:module').ResolveHook} */
export function resolve(specifier, context, nextResolve) {
	if (!specifier.endsWith('.ts')) return nextResolve(specifier, context);
	const { href } = new URL(specifier, context.parentURL);
	const built = new URL(`dist/${href.slice(ROOT.length, -'.ts'.length)}.js`, ROOT);
	return { url: existsSync(built) ? built.href : href, format: 'module', shortCircuit: true };
}
