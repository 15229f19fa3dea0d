import type { DecayPoint } from '../corpus.ts';

const LINES = [
	{ field: 'unflooredMs', name: 'First 20 rows, from the bottom', color: '#d55e00' },
	{ field: 'flooredMs', name: 'First 20 rows, from a floor', color: '#0072b2' },
	{ field: 'caughtUpSweepMs', name: 'Our caught-up sweep', color: '#009e73' },
] as const;

/** An SVG of read times as the head is rescheduled: dashed on the fresh corpus, and solid on the churned one. */
export async function drawDecay(
	curves: { fresh: DecayPoint[]; churned: DecayPoint[] },
	subtitle: string,
): Promise<string> {
	const { init } = await import('echarts');
	const chart = init(null, null, { renderer: 'svg', ssr: true, width: 860, height: 480 });
	chart.setOption({
		animation: false,
		backgroundColor: '#fff',
		title: { text: 'Decay under churn', subtext: subtitle, left: 'center' },
		legend: { bottom: 8, itemWidth: 40, itemStyle: { opacity: 0 } },
		grid: { top: 90, bottom: 115, left: 80, right: 40 },
		xAxis: { type: 'value', name: 'Rows rescheduled at the head', nameLocation: 'middle', nameGap: 30 },
		yAxis: { type: 'log', name: 'Milliseconds', nameLocation: 'middle', nameGap: 50 },
		series: Object.entries(curves).flatMap(([age, points]) =>
			(points.length === 0 ? [] : LINES).map(({ field, name, color }) => ({
				type: 'line',
				name: `${name} (${age})`,
				color,
				showSymbol: false,
				symbol: 'none',
				lineStyle: { type: age === 'fresh' ? 'dashed' : 'solid' },
				data: points.map((point) => [point.reschedules, point[field]]),
			})),
		),
	});
	const svg = chart.renderToSVGString();
	chart.dispose();
	return svg;
}
