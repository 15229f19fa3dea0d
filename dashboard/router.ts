/** The view and its settings live in the address after `#`, so each view can be reloaded, bookmarked and sent on. */
import { useEffect, useState } from 'preact/hooks';
import { searchOf, type Query } from './api.ts';

export type View =
	| 'overview'
	| 'attention'
	| 'pages'
	| 'page'
	| 'hosts'
	| 'host'
	| 'crawlers'
	| 'freshness'
	| 'add'
	| 'invalidate';
export type Params = Record<string, string | undefined>;

export interface ViewProps {
	params: Params;
}

export function hrefOf(view: View, params: Query = {}): string {
	return `#/${view}${searchOf(params)}`;
}

export function navigate(view: View, params?: Query): void {
	location.hash = hrefOf(view, params);
}

export function useRoute(): ViewProps & { view: string; hash: string } {
	const [hash, setHash] = useState(location.hash);
	useEffect(() => {
		const follow = (): void => setHash(location.hash);
		follow();
		addEventListener('hashchange', follow);
		return () => removeEventListener('hashchange', follow);
	}, []);
	const [, view, search] = /^#?\/?([^?]*)(.*)$/.exec(hash)!;
	return { hash, view: view || 'overview', params: Object.fromEntries(new URLSearchParams(search)) };
}
