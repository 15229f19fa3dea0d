const MAX_ERRORS = 10;
const MAX_ERROR_LENGTH = 300;

/** The first errors that the page's scripts left uncaught. */
export const pageErrors = new Set<string>();

export function watchErrors(): void {
	const note = (text: string): unknown =>
		pageErrors.size < MAX_ERRORS && pageErrors.add(text.slice(0, MAX_ERROR_LENGTH));
	// A query may hold a secret.
	window.addEventListener('error', ({ message, filename, lineno }) =>
		note(filename ? `${message}, at ${filename.split('?', 1)[0]}:${lineno}` : String(message)),
	);
	window.addEventListener('unhandledrejection', ({ reason }) => note(`Uncaught (in promise) ${reason}`));
}
