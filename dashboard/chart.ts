import type Plot from 'uplot';
import { byId, element } from './dom.ts';
import { compact, number, timeOfDay } from './format.ts';

declare const uPlot: typeof Plot;

export interface Line {
	label: string;
	/** The name of a colour in style.css. */
	color: 'blue' | 'good' | 'warn' | 'bad' | 'muted';
	style?: 'area' | 'dashed' | 'bars';
}

function colorOf(name: string): string {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A chart over time that follows its container's width and the colour scheme. */
export class Chart {
	readonly #plot: Plot;
	readonly #empty = element('p', 'empty', 'Loading…');

	constructor(id: string, height: number, lines: Line[]) {
		const container = byId(id);
		const hasBars = lines[0].style === 'bars';
		const axis: Plot.Axis = {
			stroke: () => colorOf('muted'),
			font: '11px system-ui, sans-serif',
			ticks: { show: false },
		};
		const options: Plot.Options = {
			width: container.clientWidth,
			height,
			padding: [8, 28, 0, 0],
			legend: { markers: { width: 0, fill: (_plot, index) => `var(--${lines[index - 1]?.color})` } },
			cursor: { y: false, drag: { x: false } },
			scales: {
				x: { range: (_plot, min, max) => [min, hasBars ? max + 3600 : max] },
				y: { range: (_plot, _min, max) => [0, max > 0 ? max * 1.1 : 1] },
			},
			axes: [
				{
					...axis,
					size: 24,
					space: 75,
					grid: { show: false },
					values: (_plot, times, _axis, _space, stepSeconds) => times.map((time) => timeOfDay(time, stepSeconds < 60)),
				},
				{
					...axis,
					size: 44,
					grid: { stroke: () => colorOf('line'), width: 1 },
					values: (_plot, ticks) => ticks.map(compact),
				},
			],
			series: [
				{
					label: hasBars ? 'Hour from' : 'At',
					value: (plot, time) =>
						timeOfDay(time ?? plot.data[0]?.[hasBars ? 0 : plot.data[0].length - 1] ?? 0, !hasBars),
				},
				...lines.map(toSeries),
			],
		};
		container.append(this.#empty);
		this.#plot = new uPlot(options, [[], ...lines.map(() => [])], container);
		this.#plot.root.hidden = true;
		this.#plot.ctx.canvas.role = 'img';
		this.#plot.ctx.canvas.ariaLabel = `Chart of ${lines.map(({ label }) => label).join(', ')}`;
		new ResizeObserver(() => this.#plot.setSize({ width: container.clientWidth, height })).observe(container);
		matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#plot.redraw(false, true));
	}

	/** With fewer than two times there is nothing to draw, and it says `whenEmpty`. */
	draw(times: number[], columns: (number | null)[][], whenEmpty: string): void {
		this.#empty.textContent = whenEmpty;
		this.#plot.root.hidden = times.length < 2;
		this.#empty.hidden = times.length >= 2;
		this.#plot.setData([times.map((time) => time / 1000), ...columns]);
	}
}

function toSeries({ label, color, style }: Line): Plot.Series {
	const opacity = style === 'bars' ? 'b0' : '22';
	return {
		label,
		stroke: () => colorOf(color),
		fill: style === 'area' || style === 'bars' ? (): string => colorOf(color) + opacity : undefined,
		width: style === 'bars' ? 0 : 1.5,
		dash: style === 'dashed' ? [5, 4] : undefined,
		paths: style === 'bars' ? uPlot.paths.bars!({ size: [0.85], align: 1 }) : undefined,
		points: { show: false },
		// Away from the pointer, the legend shows the value nearest to now.
		value: (plot, value, index) =>
			number(value ?? plot.data[index]?.[style === 'bars' ? 0 : plot.data[index].length - 1] ?? null),
	};
}
