/** Keeps the reader's place: the keyboard's focus when its element goes, and the scroll and focus of a view that they go back to. */
import { useEffect } from 'preact/hooks';

interface Place {
	scrollY: number;
	/** Of the link that had the focus. */
	href: string | null | undefined;
}

/** By the `history.state` of each entry. */
const places = new Map<number, Place>();
let entry: number | undefined;

export function keepPlace(app: HTMLElement): void {
	history.scrollRestoration = 'manual';
	addEventListener('hashchange', () =>
		places.set(entry!, { scrollY, href: document.activeElement?.getAttribute('href') }),
	);

	let path: HTMLElement[] = [];
	app.addEventListener('focusin', (event) => (path = event.composedPath() as HTMLElement[]));
	new MutationObserver(() => {
		if (path.length === 0 || path[0].isConnected || document.activeElement !== document.body) return;
		const holder = path.find(({ isConnected }) => isConnected)!;
		holder.tabIndex = -1;
		holder.focus({ preventScroll: true });
	}).observe(app, { childList: true, subtree: true });
}

/** A new `subject` starts at the top. Another part or filter of the same one stays where it is. */
export function usePlace(subject: string, hash: string): void {
	useEffect(() => scrollTo(0, 0), [subject]);
	useEffect(() => {
		if (history.state === null) history.replaceState(Math.random(), '');
		entry = history.state as number;
		const place = places.get(entry);
		if (!place) return;
		const link = [...document.querySelectorAll('a')].find((one) => one.getAttribute('href') === place.href);
		link?.focus({ preventScroll: true });
		scrollTo(0, place.scrollY);
	}, [hash]);
}
