import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

export interface ButtonProps {
	kind?: 'primary' | 'danger';
	/** For a screen reader, where the text does not say what the button acts on. */
	label?: string;
	isDisabled?: boolean;
	/** Without it, the button submits its form. */
	onPress?(): void;
	children: ComponentChildren;
}

/**
 * It ignores the second click of a double click, which would undo a toggle or confirm a dialog that the first one opened.
 * A disabled button is only marked so, which lets it keep the keyboard's focus.
 */
export function Button({ kind, label, isDisabled, onPress, children }: ButtonProps): VNode {
	return (
		<button
			type={onPress ? 'button' : 'submit'}
			class={kind}
			aria-label={label}
			aria-disabled={isDisabled}
			onClick={(event) => (isDisabled || event.detail > 1 ? event.preventDefault() : onPress?.())}
		>
			{children}
		</button>
	);
}

export type Fields = Record<string, string>;

interface FormProps {
	class?: string;
	/** Gets the text of each named field, trimmed. */
	onSubmit(fields: Fields, data: FormData): void;
	children: ComponentChildren;
}

export function Form({ onSubmit, ...form }: FormProps): VNode {
	return (
		<form
			{...form}
			onSubmit={(event) => {
				event.preventDefault();
				const data = new FormData(event.currentTarget);
				onSubmit(Object.fromEntries([...data].map(([name, value]) => [name, String(value).trim()])), data);
			}}
		/>
	);
}

interface TextFieldProps {
	label: string;
	name: string;
	value?: string;
	type?: 'text' | 'datetime-local';
	example?: string;
	hint?: ComponentChildren;
	isRequired?: boolean;
}

/** What is typed stays through each refresh, and is replaced only when `value` changes. */
export function TextField({ label, name, value = '', type, example, hint, isRequired }: TextFieldProps): VNode {
	const id = useId();
	const input = useRef<HTMLInputElement>(null);
	useLayoutEffect(() => void (input.current!.value = value), [value]);
	return (
		<div class={type ? 'field time' : 'field wide'}>
			<label for={id}>{label}</label>
			<input
				ref={input}
				id={id}
				name={name}
				type={type}
				placeholder={example && `e.g. ${example}`}
				required={isRequired}
				aria-describedby={hint ? `${id}-hint` : undefined}
				autocapitalize="none"
				spellcheck={false}
			/>
			{hint && <small id={`${id}-hint`}>{hint}</small>}
		</div>
	);
}

interface SelectProps {
	label: string;
	name: string;
	value: string | undefined;
	/** The text of each value. */
	options: Record<string, string>;
}

/** A choice submits its form. */
export function Select({ label, name, value = '', options }: SelectProps): VNode {
	const id = useId();
	return (
		<div class="field">
			<label for={id}>{label}</label>
			<select id={id} name={name} value={value} onChange={(event) => event.currentTarget.form!.requestSubmit()}>
				{Object.entries(options).map(([option, text]) => (
					<option key={option} value={option}>
						{text}
					</option>
				))}
			</select>
		</div>
	);
}

export function Checkbox({ name, children }: { name: string; children: ComponentChildren }): VNode {
	return (
		<label class="checkbox">
			<input type="checkbox" name={name} />
			<span>{children}</span>
		</label>
	);
}

interface TabsProps {
	label: string;
	tabs: { text: string; href: string; isCurrent: boolean }[];
}

export function Tabs({ label, tabs }: TabsProps): VNode {
	return (
		<nav class="tabs" aria-label={label}>
			{tabs.map(({ text, href, isCurrent }) => (
				<a key={text} href={href} aria-current={isCurrent && 'page'}>
					{text}
				</a>
			))}
		</nav>
	);
}
