import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type uPlot from 'uplot';
import { Empty } from './card.tsx';
import { createPlot, type Line, type Mark } from './plot.ts';

export interface ChartLine extends Line {
	values: (number | null)[];
}

interface Props {
	times: number[];
	lines: ChartLine[];
	marks?: Mark[];
}

/** With fewer than two times there is nothing to draw, and it says `whenEmpty`. */
export function Chart({ whenEmpty, ...data }: Props & { whenEmpty: string }): VNode {
	return <div class="chart">{data.times.length < 2 ? <Empty>{whenEmpty}</Empty> : <Plot {...data} />}</div>;
}

function Plot({ times, lines, marks = [] }: Props): VNode {
	const latestMarks = useRef(marks);
	latestMarks.current = marks;
	const container = useRef<HTMLDivElement>(null);
	const plot = useRef<uPlot>();
	useEffect(() => {
		const lifetime = new AbortController();
		plot.current = createPlot(container.current!, lines, () => latestMarks.current, lifetime.signal);
		return () => lifetime.abort();
	}, []);
	useEffect(() => plot.current!.setData([times.map((time) => time / 1000), ...lines.map(({ values }) => values)]));
	return <div ref={container} />;
}
