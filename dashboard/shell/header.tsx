import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { PageReport } from '../../protocol/page-report.ts';
import type { Status } from '../../protocol/status.ts';
import { get } from '../api.ts';
import { Form } from '../components/controls.tsx';
import { Badge } from '../components/text.tsx';
import { QUEUE_LABELS } from '../labels.ts';
import { pageHref } from '../page/link.tsx';
import { typedHostOf } from '../pages/list.ts';
import { hrefOf } from '../router.ts';
import { PauseButton } from './pause-button.tsx';

export function Header({ status }: { status: Status | undefined }): VNode {
	return (
		<header>
			<h1>Render queue</h1>
			{status && (
				<p class="node">
					<Badge {...QUEUE_LABELS[status.status === 'empty' && status.retrying > 0 ? 'retrying' : status.status]} />{' '}
					<span class="muted">{status.hostname}</span>
				</p>
			)}
			<Search />
			{status && <PauseButton />}
		</header>
	);
}

/** A whole URL opens its page, and any other text searches the list. `/` moves the focus here. */
function Search(): VNode {
	const input = useRef<HTMLInputElement>(null);
	useEffect(() => {
		const onKey = (event: KeyboardEvent): void => {
			const isTyping = (event.target as Element).matches('input, textarea, select');
			if (event.key !== '/' || isTyping || event.ctrlKey || event.metaKey) return;
			event.preventDefault();
			input.current!.focus();
		};
		addEventListener('keydown', onKey);
		return () => removeEventListener('keydown', onKey);
	}, []);

	const search = async (text: string): Promise<void> => {
		input.current!.value = '';
		location.hash = (await namesPage(text)) ? pageHref({ url: text }) : hrefOf('pages', { search: text });
	};
	return (
		<Form onSubmit={({ text }) => void search(text)}>
			<input
				ref={input}
				type="search"
				name="text"
				aria-label="Find a page"
				aria-keyshortcuts="/"
				placeholder="Find a page by its URL, or a part of it"
				autocapitalize="none"
				spellcheck={false}
			/>
		</Form>
	);
}

/** Text with no scheme may as well be a part of a URL, so the node is asked. */
async function namesPage(text: string): Promise<boolean> {
	if (text.includes('*') || !typedHostOf(text)) return false;
	if (/^https?:/i.test(text)) return true;
	const report = await get<PageReport>('page_report', { url: text }).catch(() => undefined);
	return Boolean(report?.explanation ?? report?.stored ?? report?.excludedBy);
}
