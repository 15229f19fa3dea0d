import { keepPreviousData, useQuery } from '@tanstack/preact-query';
import sniffEncoding from 'html-encoding-sniffer';
import type { VNode } from 'preact';
import type { PageReport } from '../../protocol/page-report.ts';
import type { PageRequest } from '../../protocol/page-request.ts';
import { errorOf, send, urlOf } from '../api.ts';
import { Card, Empty, Loaded } from '../components/card.tsx';
import { Tabs } from '../components/controls.tsx';
import { Time } from '../components/text.tsx';
import { bytes } from '../format.ts';
import { pageHref } from './link.tsx';

interface Content {
	byteLength: number;
	source: string;
}

/** A browser takes seconds to lay out more text than this. */
const MAX_SHOWN_BYTES = 500_000;

interface Props extends Pick<PageReport, 'stored' | 'refused' | 'lastWhole'> {
	page: PageRequest;
	showsSource: boolean;
}

/** The stored page and, beside it, a later render that was turned down, or the whole one that a partial page replaced. */
export function Versions({ page, stored, refused, lastWhole, showsSource }: Props): VNode {
	const tabs = [
		{ text: 'Preview', href: pageHref(page), isCurrent: !showsSource },
		{ text: 'Source', href: pageHref(page, 'source'), isCurrent: showsSource },
	];
	const shared = { showsSource, isHalf: Boolean(refused ?? lastWhole) };
	return (
		<>
			{(stored ?? refused) && <Tabs label="Stored page" tabs={tabs} />}
			{stored ? (
				<Version {...shared} title="The stored page" url={urlOf('page', page)} at={stored.renderedAt}>
					{!stored.isInForce && 'This is from before the origin’s last answer. Crawlers no longer get it.'}
				</Version>
			) : (
				<Card title="The stored page" isHalf={shared.isHalf}>
					<Empty>No page is stored.</Empty>
				</Card>
			)}
			{lastWhole && (
				<Version
					{...shared}
					title="The last whole version"
					url={urlOf('last_whole_page', page)}
					at={lastWhole.renderedAt}
				/>
			)}
			{refused?.isKept && (
				<Version {...shared} title="The refused version" url={urlOf('refused_page', page)} at={refused.at} />
			)}
			{refused?.isKept === false && (
				<Card title="The refused version" isHalf>
					<Empty>It was too large to keep.</Empty>
				</Card>
			)}
		</>
	);
}

interface VersionProps {
	title: string;
	url: string;
	at: number;
	isHalf: boolean;
	showsSource: boolean;
	children?: string | false;
}

function Version({ title, url, at, isHalf, showsSource, children: caveat }: VersionProps): VNode {
	const query = useQuery({
		queryKey: ['content', url, at],
		queryFn: ({ signal }) => fetchContent(url, signal),
		placeholderData: keepPreviousData,
		gcTime: 0,
	});
	const note = (
		<>
			{query.data && `${bytes(query.data.byteLength)}, `}rendered <Time at={at} />
		</>
	);
	const download = (
		<a class="button" href={url} download="page.html">
			Download
		</a>
	);
	return (
		<Card title={title} note={note} actions={download} isHalf={isHalf}>
			{caveat && <p class="report warn">{caveat}</p>}
			<Loaded query={query}>
				{(content) =>
					showsSource ? <Source {...content} title={title} /> : <Preview key={at} url={url} title={title} />
				}
			</Loaded>
		</Card>
	);
}

/** A stored page comes with the status that it had, so only a header tells it from a refusal. */
async function fetchContent(url: string, signal: AbortSignal): Promise<Content> {
	const answer = await send(url, { signal, cache: 'no-cache' });
	if (!answer.headers.has('x-rendered-at')) throw await errorOf(answer);
	const content = new Uint8Array(await answer.arrayBuffer());
	const transportLayerEncodingLabel = /charset="?([^";]+)/i.exec(answer.headers.get('content-type') ?? '')?.[1];
	const decoder = new TextDecoder(sniffEncoding(content, { transportLayerEncodingLabel, defaultEncoding: 'UTF-8' }));
	return { byteLength: content.length, source: decoder.decode(content.subarray(0, MAX_SHOWN_BYTES)) };
}

function Source({ source, byteLength, title }: Content & { title: string }): VNode {
	return (
		<>
			{byteLength > MAX_SHOWN_BYTES && <p class="muted">These are its first {bytes(MAX_SHOWN_BYTES)}.</p>}
			<pre class="stored" tabIndex={0} aria-label={`Source of ${title.toLowerCase()}`}>
				{source}
			</pre>
		</>
	);
}

function Preview({ url, title }: { url: string; title: string }): VNode {
	return (
		<>
			<iframe class="stored" title={`Preview of ${title.toLowerCase()}`} sandbox="" src={url} />
			<small>No script runs here and nothing is fetched, so images and linked style sheets are missing.</small>
		</>
	);
}
