import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, type ButtonProps } from './controls.tsx';

interface DialogProps {
	title: string;
	children(close: () => void): ComponentChildren;
}

function Dialog({ title, children }: DialogProps): VNode | null {
	const id = useId();
	const [isClosed, setClosed] = useState(false);
	const dialog = useRef<HTMLDialogElement>(null);
	useLayoutEffect(() => dialog.current!.showModal(), []);
	if (isClosed) return null;
	return (
		<dialog ref={dialog} aria-labelledby={id} onClose={() => setClosed(true)}>
			<h2 id={id}>{title}</h2>
			{children(() => dialog.current?.close())}
		</dialog>
	);
}

interface DialogButtonProps extends Omit<ButtonProps, 'children' | 'onPress'>, DialogProps {
	text: string;
}

/** A button that opens a dialog. */
export function DialogButton({ text, title, children, ...button }: DialogButtonProps): VNode {
	// A browser reports a closing a frame late. Each press gets its own dialog, so that report cannot close the next one.
	const [presses, setPresses] = useState(0);
	return (
		<>
			<Button {...button} onPress={() => setPresses(presses + 1)}>
				{text}
			</Button>
			{presses > 0 && (
				<Dialog key={presses} title={title}>
					{children}
				</Dialog>
			)}
		</>
	);
}

/** Cancel comes first, so it has the focus in a dialog that has no field. */
export function DialogButtons({ close, children }: { close(): void; children?: ComponentChildren }): VNode {
	return (
		<div class="buttons">
			<Button onPress={close}>Cancel</Button>
			{children}
		</div>
	);
}
