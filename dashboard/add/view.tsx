import { useMutation } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import { MAX_BODY_BYTES } from '../../protocol/limits.ts';
import type { ImportReport } from '../../protocol/sitemaps.ts';
import { post } from '../api.ts';
import { withUnit } from '../cadence.ts';
import { Card, Problem } from '../components/card.tsx';
import { Button, Checkbox, Form, Tabs, TextField, type Fields } from '../components/controls.tsx';
import { bytes, duration } from '../format.ts';
import { useStatus } from '../queries.ts';
import { hrefOf, type ViewProps } from '../router.ts';
import { Report } from './report.tsx';
import { Sitemaps } from './sitemaps.tsx';

const SOURCES = [
	{ name: 'sitemap', text: 'Sitemap', Input: SitemapInput },
	{ name: 'list', text: 'Paste URLs', Input: ListInput },
	{ name: 'file', text: 'Upload a file', Input: FileInput },
];

export function AddView({ params: { from } }: ViewProps): VNode {
	const source = SOURCES.find(({ name }) => name === from) ?? SOURCES[0];
	const tabs = SOURCES.map(({ name, text }) => ({
		text,
		href: hrefOf('add', { from: name }),
		isCurrent: name === source.name,
	}));
	return (
		<>
			<Card title="Add pages" isHalf>
				<Tabs label="Source" tabs={tabs} />
				<ImportForm key={source.name} Input={source.Input} />
			</Card>
			<Sitemaps />
		</>
	);
}

function ImportForm({ Input }: { Input: () => VNode }): VNode {
	const { defaultInterval } = useStatus().options;
	const { mutate, data: report, error, isPending } = useMutation({ mutationFn: importPages });
	return (
		<Form onSubmit={(fields, data) => mutate({ fields, content: data.get('content') ?? '' })}>
			<Input />
			<TextField
				label="Render every (optional)"
				name="interval"
				example="30m, 6h or 7d"
				hint={`For pages that state no cadence. Without it, a rule decides, or the default of ${duration(defaultInterval)}.`}
			/>
			<div class="buttons">
				<Button kind="primary" isDisabled={isPending}>
					{isPending ? 'Adding…' : 'Add'}
				</Button>
			</div>
			<Problem error={error} />
			<div aria-live="polite">{report && <Report {...report} />}</div>
		</Form>
	);
}

async function importPages({ fields, content }: { fields: Fields; content: BlobPart }): Promise<ImportReport> {
	const { url, interval, anyHost } = fields;
	const body = new Blob([content]);
	if (body.size > MAX_BODY_BYTES) {
		throw new Error(`That is over ${bytes(MAX_BODY_BYTES)}. Compress it with gzip, or use render-sweep import.`);
	}
	if (!url && body.size === 0) throw new Error('There is nothing in it.');
	return post('import', body, { url, interval: withUnit(interval), anyHost });
}

function SitemapInput(): VNode {
	return (
		<>
			<TextField
				label="URL of the sitemap"
				name="url"
				example="https://shop.example/sitemap.xml"
				hint="A sitemap index, a robots.txt or a feed works too. The server reads it once, now."
				isRequired
			/>
			<Checkbox name="anyHost">Follow it to other hosts, such as a CDN</Checkbox>
		</>
	);
}

function ListInput(): VNode {
	return (
		<label class="field">
			URLs, one on each line
			<textarea name="content" rows={8} placeholder="https://shop.example/" spellcheck={false} required />
		</label>
	);
}

function FileInput(): VNode {
	return (
		<label class="field">
			A sitemap, a CSV file or a list of URLs, gzipped or not
			<input type="file" name="content" required />
		</label>
	);
}
