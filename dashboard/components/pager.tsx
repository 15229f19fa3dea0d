import type { VNode } from 'preact';
import { hrefOf, type Params, type View } from '../router.ts';

/** The API only pages forwards, so the address of each part remembers the part that led to it. */
const previousHrefs = new Map<string, string>();

/** A link that leads nowhere stays, so that it keeps the keyboard's focus. */
export function Pager({ view, params, next }: { view: View; params: Params; next: string | null }): VNode | null {
	const here = hrefOf(view, params);
	const previous = previousHrefs.get(here);
	const following = next === null ? here : hrefOf(view, { ...params, after: next });
	if (!params.after && next === null) return null;
	return (
		<nav class="buttons" aria-label="More">
			<a class="button" aria-disabled={!params.after} href={previous ?? hrefOf(view, { ...params, after: undefined })}>
				{previous || !params.after ? 'Previous' : 'First'}
			</a>
			<a
				class="button"
				aria-disabled={next === null}
				href={following}
				onClick={() => following !== here && previousHrefs.set(following, here)}
			>
				Next
			</a>
		</nav>
	);
}
