import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../protocol/limits.ts';
import type { Engine } from './engines/engine.ts';
import { checkCount } from './inside/measuring.ts';
import { idsFrom, QUIET_MS, type CorpusShape } from './inside/rows.ts';
import type { Answers } from './inside/table-tasks.ts';
import { scaled } from './plan.ts';
import type { Progress } from './report/progress.ts';

export interface DecayPoint {
	reschedules: number;
	unflooredMs: number;
	flooredMs: number;
	caughtUpSweepMs: number;
	caughtUpRows: number;
}

/** What can be measured only once, before the corpus is aged. */
export interface FreshFigures {
	storage?: Answers;
	decay?: DecayPoint[];
}

/** Written last, so that a corpus whose ageing was cut short is never reused. */
interface Manifest {
	shape: CorpusShape;
	fresh: FreshFigures;
}

const HEAD_RESCHEDULES = 40_000;
const ROWS_PER_TASK = 10_000;

/** Undefined, and the folder gone, unless it holds a finished corpus whose rows are not about to come due. */
export function findManifest(folder: string): Manifest | undefined {
	const path = join(folder, 'corpus.json');
	const manifest = existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Manifest) : undefined;
	if (manifest && Date.now() - manifest.shape.madeAt < QUIET_MS - DAY_MS) return manifest;
	rmSync(folder, { recursive: true, force: true });
	return undefined;
}

/** A table of known rows in a running engine. */
export class Corpus {
	readonly engine: Engine;
	readonly shape: CorpusShape;
	fresh: FreshFigures;
	readonly #progress: Progress;

	constructor(engine: Engine, { shape, fresh }: Manifest, progress: Progress) {
		this.engine = engine;
		this.shape = shape;
		this.fresh = fresh;
		this.#progress = progress;
	}

	get headReschedules(): number {
		return scaled(HEAD_RESCHEDULES, this.shape);
	}

	async build(folder: string, measureFresh: () => Promise<FreshFigures>): Promise<void> {
		const { engine, shape } = this;
		await this.#write([0]);
		this.fresh = await measureFresh();
		if (shape.churn > 0) {
			await this.#write(idsFrom(1, shape.churn + 1));
			this.#progress.begin('rescheduling the head');
			await this.reschedule(this.headReschedules);
			await this.restore();
		}
		checkCount('index entries', await engine.aside('countIndex'), shape.rows);
		writeFileSync(join(folder, 'corpus.json'), JSON.stringify({ shape, fresh: this.fresh } satisfies Manifest));
	}

	/** Claims and renders this many of the best rows, on all threads. */
	async reschedule(count: number): Promise<void> {
		const { engine } = this;
		const shareOf = (thread: number): number => Math.floor((count + thread) / engine.threads);
		await Promise.all(idsFrom(0, engine.threads).map((thread) => engine.on(thread, 'reschedule', shareOf(thread))));
	}

	/** Ends every lease and pause, and makes exactly the corpus's due rows due. */
	restore(): Promise<void> {
		return this.engine.aside('restore', this.shape);
	}

	/** Writes every row as the ageing left it. */
	rewrite(): Promise<void> {
		return this.#write([this.shape.churn]);
	}

	/** The plugin is stopped meanwhile, since following these writes would only slow them. */
	async #write(passes: number[]): Promise<void> {
		const { engine, shape } = this;
		await engine.onAll('stop');
		for (const pass of passes) {
			this.#progress.begin(pass === 0 ? 'loading rows' : `rewriting rows, ${pass} of ${shape.churn}`, shape.rows);
			await writePass(engine, shape, pass, this.#progress);
		}
		this.#progress.begin('starting the plugin');
		await engine.onAll('start');
		await this.restore();
	}
}

async function writePass(engine: Engine, shape: CorpusShape, pass: number, progress: Progress): Promise<void> {
	const { threads } = engine;
	const step = Math.min(ROWS_PER_TASK, Math.ceil(shape.rows / threads));
	let next = 0;
	const work = async (thread: number): Promise<void> => {
		while (next < shape.rows) {
			const start = next;
			const end = (next = Math.min(shape.rows, start + step));
			await engine.on(thread, 'writePass', { shape, pass, start, end });
			progress.advance(end - start);
		}
	};
	await Promise.all(idsFrom(0, threads).map(work));
}
