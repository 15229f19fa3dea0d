const MAX_ERRORS = 10;
const MAX_ERROR_LENGTH = 300;

/** The first errors that the page's scripts left uncaught. */
export const pageErrors = new Set<string>();

/** The URLs of the scripts that did not load, or that the browser would not run. */
export const brokenScripts = new Set<string>();

export function watchErrors(): void {
	const note = (text: string): unknown =>
		pageErrors.size < MAX_ERRORS && pageErrors.add(text.slice(0, MAX_ERROR_LENGTH));
	// A query may hold a secret.
	window.addEventListener('error', ({ message, filename, lineno }) =>
		note(filename ? `${message}, at ${filename.split('?', 1)[0]}:${lineno}` : String(message)),
	);
	window.addEventListener(
		'error',
		({ target }) => target instanceof HTMLScriptElement && brokenScripts.add(target.src),
		true,
	);
	window.addEventListener('unhandledrejection', ({ reason }) => note(`Uncaught (in promise) ${reason}`));
}
