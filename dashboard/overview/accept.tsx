import type { VNode } from 'preact';
import { post } from '../api.ts';
import { ActionButton } from '../components/actions.tsx';
import { DialogButton, DialogButtons } from '../components/dialog.tsx';
import { list } from '../format.ts';
import { useStatus } from '../queries.ts';

export function AcceptButton({ host }: { host: string }): VNode {
	const causes = useStatus().accidents.flatMap((accident) => (accident.host === host ? accident.cause : []));
	const accept = (): Promise<string> => post('accept', { host }).then(() => `Accepted the change of ${host}.`);
	return (
		<DialogButton text="Accept…" label={`Accept the change of ${host}`} title={`Does ${host} mean this?`}>
			{(close) => (
				<>
					<p>
						Most of its pages give <strong>{list(causes)}</strong>. If you accept that, crawlers get it in place of the
						good pages, and a search engine may drop those pages.
					</p>
					<p>If the site is broken, mend it instead. The accident then ends by itself.</p>
					<DialogButtons close={close}>
						<ActionButton kind="danger" action={accept} onDone={close}>
							Accept
						</ActionButton>
					</DialogButtons>
				</>
			)}
		</DialogButton>
	);
}
