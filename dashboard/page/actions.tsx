import { useMutation } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import type { PageRequest } from '../../protocol/page-request.ts';
import type { Scheduled } from '../../protocol/schedule.ts';
import { post } from '../api.ts';
import { withUnit } from '../cadence.ts';
import { ActionButton, useNotify } from '../components/actions.tsx';
import { Problem } from '../components/card.tsx';
import { Button, Form, TextField } from '../components/controls.tsx';
import { DialogButton, DialogButtons } from '../components/dialog.tsx';

interface Props {
	page: PageRequest;
}

/** `schedule` answers 200 also when it turns a row down. */
async function schedule(row: PageRequest & { interval?: string; clearInterval?: true }): Promise<void> {
	const { rejected, excluded } = await post<Scheduled>('schedule', { rows: [row] });
	if (rejected.length > 0) throw new Error(rejected[0].reason);
	if (excluded) throw new Error('A rule excludes this page.');
}

export function RenderNowButton({ page }: Props): VNode {
	const renderNow = (): Promise<string> => post('render_now', page).then(() => 'It is next in line to be rendered.');
	return <ActionButton action={renderNow}>Render now</ActionButton>;
}

export function CheckNowButton({ page }: Props): VNode {
	const checkNow = (): Promise<string> => post('check_now', page).then(() => 'Its next job is due now.');
	return <ActionButton action={checkNow}>Check now</ActionButton>;
}

export function AddButton({ page }: Props): VNode {
	return (
		<ActionButton action={() => schedule(page).then(() => 'Added. Its first render is due now.')}>
			Add to the schedule
		</ActionButton>
	);
}

export function CadenceButton(props: Props & { hasOwn: boolean }): VNode {
	return (
		<DialogButton text="Change cadence…" title="How often should this page be rendered?">
			{(close) => <CadenceForm {...props} close={close} />}
		</DialogButton>
	);
}

function CadenceForm({ page, hasOwn, close }: Props & { hasOwn: boolean; close(): void }): VNode {
	const notify = useNotify();
	const { mutate, error, isPending } = useMutation({
		mutationFn: async (interval: string) => schedule({ ...page, interval: withUnit(interval) }),
		onSuccess(_answer, interval) {
			notify({ text: `It is now rendered every ${interval}.` });
			close();
		},
	});
	const clear = (): Promise<string> =>
		schedule({ ...page, clearInterval: true }).then(() => 'It has no cadence of its own now.');
	return (
		<Form onSubmit={({ interval }) => mutate(interval)}>
			<TextField
				label="Render every"
				name="interval"
				example="30m, 6h or 7d"
				hint="It takes the place of any rule, sitemap or adaptive cadence for this page."
				isRequired
			/>
			<Problem error={error} />
			<DialogButtons close={close}>
				{hasOwn && (
					<ActionButton action={clear} onDone={close}>
						Use the usual cadence
					</ActionButton>
				)}
				<Button kind="primary" isDisabled={isPending}>
					Save
				</Button>
			</DialogButtons>
		</Form>
	);
}

export function RemoveButton({ page }: Props): VNode {
	const remove = (): Promise<string> => post('remove', { rows: [page] }).then(() => 'Removed the page.');
	return (
		<DialogButton text="Remove…" title="Remove this page?">
			{(close) => (
				<>
					<p>It is no longer rendered for the device “{page.deviceType}”, and its stored page is deleted.</p>
					<p>
						A sitemap that lists it, a page that redirects to it, or a crawler that asks for it brings it back. A rule
						can exclude it for good.
					</p>
					<DialogButtons close={close}>
						<ActionButton kind="danger" action={remove} onDone={close}>
							Remove
						</ActionButton>
					</DialogButtons>
				</>
			)}
		</DialogButton>
	);
}
