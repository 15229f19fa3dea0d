import type { VNode } from 'preact';

/** Entries for the `rules` option, ready to paste. */
export function Rules({ rules }: { rules: readonly string[] }): VNode | null {
	if (rules.length === 0) return null;
	return (
		<div>
			<pre class="rule">{rules.map((rule) => `- ${rule}`).join('\n')}</pre>
			<small>
				Paste this at the end of <code>rules</code>. Only a page's first rule counts, so if one has this{' '}
				<code>match</code> already, put the field there.
			</small>
		</div>
	);
}
