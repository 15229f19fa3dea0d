/** A single-page site that deploys, and a worker for it that speaks the wire types with no browser. */
import { createHash } from 'node:crypto';
import { postPage } from './crawler.ts';
import { until } from './wait.ts';

const hash = (text) => createHash('md5').update(text).digest('base64url');

export class DeployedSite {
	origin = 'https://a.test';
	build = 1;
	/** What each build adds to the text of a page, by its name. */
	edits = new Map();
	/** By a page's name, or `menu`, which all pages share. */
	data = new Map();
	hasOwnDocuments = false;
	renders = [];
	#fetches = 0;

	/** A page's name is its kind, a dash and a number. */
	static names(countsByKind) {
		return Object.entries(countsByKind).flatMap(([kind, count]) =>
			Array.from({ length: count }, (_, index) => `${kind}-${String(index).padStart(5, '0')}`),
		);
	}

	/** `touches` picks the pages that come out differently from now on. */
	deploy(touches = (_name) => false) {
		const [before, build] = [this.edits.get(this.build), Math.max(this.build, ...this.edits.keys()) + 1];
		this.edits.set(build, (name) => (before?.(name) ?? '') + (touches(name) ? ` Edit ${build}.` : ''));
		this.build = build;
		this.renders = [];
	}

	/** The pages not rendered since the deploy. A canary that was granted just as it was drawn is rendered twice. */
	spared(names) {
		return names.filter((name) => !this.renders.includes(name));
	}

	textOf(name) {
		const data = [name, 'menu'].map((source) => this.data.get(source) ?? '');
		return `This is ${name}. ${data.join(' ')}${this.edits.get(this.build)?.(name) ?? ''}`;
	}

	/** The shell has a new trace id at each fetch. */
	recordOf(name) {
		const { origin, build } = this;
		const shell = hash(`shell ${build} ${this.hasOwnDocuments ? name : ''}`);
		const trace = String(this.#fetches++);
		const data = (source) => ({
			kind: 'data',
			url: `${origin}/api/${source}?key=public`,
			digest: hash(`${source} ${this.data.get(source)}`),
		});
		return {
			settings: 'browser',
			structure: `${name.split('-')[0]} with the class names of ${build}`,
			inputs: [
				{ kind: 'document', digest: hash(trace), noise: { fields: { trace }, rest: shell }, etag: `"${build}"` },
				{ kind: 'script', url: `${origin}/app-${build}.js`, digest: hash(`script ${build}`) },
				{ kind: 'style', url: `${origin}/app-${build}.css`, digest: hash(`style ${build}`) },
				data('menu'),
				data(name),
			],
		};
	}

	/** The result of one job, with its `content` if it was rendered. */
	work({ id, url, check }) {
		const name = url.slice(this.origin.length + 1);
		const record = this.recordOf(name);
		const identity = ({ url, digest, noise }) => `${url} ${noise?.rest ?? digest}`;
		const current = new Set(record.inputs.map(identity));
		const firstChanged = (inputs) => inputs.find((input) => !current.has(identity(input)));
		let found = {};
		if (check?.record) {
			const { inputs } = check.record;
			const changed = firstChanged(inputs);
			const given = check.newCode?.inputs ?? [];
			const kept = inputs.filter(({ kind }) => kind === 'data' || !given.some((input) => input.kind === kind));
			const passedBy = changed && check.newCode && !firstChanged([...given, ...kept]) ? check.newCode.id : undefined;
			if (changed && !passedBy) found = { changedInput: changed.url ?? url };
			else if (check.verify) found = { inputsUnchanged: true };
			else return { id, outcome: 'unchanged', passedBy, hadNoise: true, keptMaxAge: true };
		}
		this.renders.push(name);
		const text = this.textOf(name);
		const content = `<title>${name}</title><style>.v${this.build}{}</style><p>${text}</p>`;
		return {
			id,
			outcome: 'rendered',
			statusCode: 200,
			headers: { 'content-type': 'text/html', etag: `"${this.build}"` },
			digests: { shown: hash(text), version: hash(content) },
			endpoints: { answered: [], failed: [] },
			record,
			...found,
			content: Buffer.from(content),
		};
	}
}

/** Makes the pages due in order of key, and works through them. */
export async function workThrough(nodes, site, names) {
	const dueAt = Date.now() - names.length;
	const rows = names.map((name, index) => ({ url: `${site.origin}/${name}`, nextRenderTime: dueAt + index }));
	for (let start = 0; start < rows.length; start += 1000) await nodes[0].schedule(rows.slice(start, start + 1000));
	await workUntilDone(nodes, site, names);
}

/** Two workers on each of these real nodes work until each of the pages has had a job. */
export async function workUntilDone(nodes, site, names) {
	const left = new Set(names.map((name) => `${site.origin}/${name}`));
	async function work(node) {
		for (let jobs; (jobs = await node.call('claim', { limit: 4, checks: true, history: true })).length > 0;) {
			const results = jobs.map((job) => site.work(job));
			const unchanged = results.filter(({ content }) => !content);
			const posts = results.flatMap(({ content, ...result }) =>
				content ? postPage(node, result, content, result) : [],
			);
			await Promise.all([...posts, unchanged.length > 0 && node.call('results', { results: unchanged })]);
			for (const { url } of jobs) left.delete(url);
		}
	}
	await until('every page', () => Promise.all([...nodes, ...nodes].map(work)).then(() => left.size === 0), 600_000);
}
