/** Builds the page. A string only ever becomes a text node, so nothing that an outsider wrote can be markup. */

export type Content = Node | string;
export type Tone = 'good' | 'warn' | 'bad' | 'blue' | '';

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
	return document.getElementById(id) as Kind;
}

export function element(tag: string, className: string, ...children: Content[]): HTMLElement {
	const made = document.createElement(tag);
	if (className) made.className = className;
	made.append(...children);
	return made;
}

export function badge(text: string, tone: Tone): HTMLElement {
	return element('span', `badge ${tone}`, text);
}

/** `key` names what it acts on, and lets the focus find it again after a redraw. */
export function button(text: string, key: string, onClick: () => void, className = ''): HTMLElement {
	const made = element('button', className, text);
	made.dataset.key = key;
	if (text !== key) made.ariaLabel = `${text} ${key}`;
	made.addEventListener('click', onClick);
	return made;
}

/** Replaces what a container shows, unless that is unchanged, or is being clicked or selected. The focus stays. */
export function show(container: HTMLElement, ...children: Content[]): void {
	const draft = element('div', '', ...children);
	const selection = getSelection();
	const isSelected = selection?.type === 'Range' && container.contains(selection.anchorNode);
	if (draft.innerHTML === container.innerHTML || isSelected || container.querySelector('button:active')) return;
	const focusedKey = container.querySelector<HTMLElement>('button:focus')?.dataset.key;
	container.replaceChildren(...draft.childNodes);
	if (focusedKey === undefined) return;
	[...container.querySelectorAll('button')]
		.find(({ dataset }) => dataset.key === focusedKey)
		?.focus({ preventScroll: true });
}

export type Column<Row> = [title: string, kind: 'text' | 'number' | '', cell: (row: Row) => Content];

export function table<Row>(rows: readonly Row[], whenEmpty: string, columns: Column<Row>[]): HTMLElement {
	if (rows.length === 0) return element('p', 'empty', whenEmpty);
	const head = element('tr', '', ...columns.map(([title, kind]) => element('th', kind, title)));
	const cellOf = (row: Row, [title, kind, content]: Column<Row>): HTMLElement => {
		const cell = element('td', kind, content(row));
		// The narrow layout has no heading row, and shows this beside a figure.
		if (kind === 'number' && !cell.firstElementChild) cell.dataset.title = title;
		return cell;
	};
	const body = rows.map((row) => element('tr', '', ...columns.map((column) => cellOf(row, column))));
	return element('table', '', element('thead', '', head), element('tbody', '', ...body));
}
