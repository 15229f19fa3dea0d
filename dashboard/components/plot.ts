import uPlot from 'uplot';
import { compact, dayOf, number, timeOfDay } from '../format.ts';

export interface Line {
	label: string;
	/** The name of a colour in styles/base.css. */
	color: 'blue' | 'good' | 'warn' | 'bad' | 'muted';
	style?: 'area' | 'dashed' | 'bars';
}

/** An event, drawn as a vertical line. */
export interface Mark {
	at: number;
	label: string;
	color: 'blue' | 'warn' | 'bad';
}

const DAY_SECONDS = 86_400;
const HEIGHT = 150;

function colorOf(name: string): string {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Draws a chart over time that follows its container's width and the colour scheme, until `signal` aborts. */
export function createPlot(container: HTMLElement, lines: Line[], marks: () => Mark[], signal: AbortSignal): uPlot {
	const plot = new uPlot(
		{
			...optionsFor(lines),
			width: container.clientWidth,
			hooks: { draw: [(drawn): void => drawMarks(drawn, marks())] },
		},
		[[], ...lines.map(() => [])],
		container,
	);
	plot.ctx.canvas.role = 'img';
	plot.ctx.canvas.ariaLabel = `Chart of ${lines.map(({ label }) => label).join(', ')}`;
	const observer = new ResizeObserver(() => plot.setSize({ width: container.clientWidth, height: HEIGHT }));
	observer.observe(container);
	matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot.redraw(false, true), { signal });
	signal.addEventListener('abort', () => {
		observer.disconnect();
		plot.destroy();
	});
	return plot;
}

function drawMarks(plot: uPlot, marks: Mark[]): void {
	const { ctx, bbox } = plot;
	ctx.save();
	ctx.font = `${11 * devicePixelRatio}px system-ui, sans-serif`;
	ctx.textAlign = 'right';
	ctx.textBaseline = 'top';
	let labelsEnd = Infinity;
	for (const { at, label, color } of marks) {
		const x = plot.valToPos(at / 1000, 'x', true);
		if (!(x >= bbox.left && x <= bbox.left + bbox.width)) continue;
		ctx.fillStyle = colorOf(color);
		ctx.fillRect(x, bbox.top, devicePixelRatio, bbox.height);
		// The latest come first, and a label that would run into theirs is left out.
		if (x > labelsEnd) continue;
		ctx.fillText(`${label} `, x, bbox.top);
		labelsEnd = x - ctx.measureText(`${label}  `).width;
	}
	ctx.restore();
}

function optionsFor(lines: Line[]): Omit<uPlot.Options, 'width'> {
	const hasBars = lines[0].style === 'bars';
	const axis: uPlot.Axis = {
		stroke: () => colorOf('muted'),
		font: '11px system-ui, sans-serif',
		ticks: { show: false },
	};
	return {
		height: HEIGHT,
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
				values: (_plot, times, _axis, _space, stepSeconds) =>
					times.map((time) => timeOfDay(time, stepSeconds < 60).replace(/^00:00$/, dayOf(time))),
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
				value({ data: [times = []] }, pointed): string {
					const time = pointed ?? times[hasBars ? 0 : times.length - 1] ?? 0;
					const isLong = times[times.length - 1] - times[0] >= DAY_SECONDS;
					return isLong ? `${dayOf(time)}, ${timeOfDay(time, false)}` : timeOfDay(time, !hasBars);
				},
			},
			...lines.map(toSeries),
		],
	};
}

function toSeries({ label, color, style }: Line): uPlot.Series {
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
