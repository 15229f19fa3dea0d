/** The one sentence that an operator reads first. */
import type { Capacity } from '../../protocol/capacity.ts';
import type { Status } from '../../protocol/status.ts';
import type { Label, Tone } from '../components/text.tsx';
import { count, list, sum } from '../format.ts';
import type { Failing } from '../hosts/failing.ts';

export interface Headline extends Label {
	details: string[];
}

const VERDICT_TONES: Record<Capacity['verdict'], Tone> = {
	'keeping-up': 'good',
	'catching-up': 'warn',
	'falling-behind': 'bad',
	failing: 'bad',
	unknown: 'plain',
};

export function headlineOf(status: Status, failing: Failing): Headline {
	const { capacity, upcoming, rendererCounts, due, leased } = status;
	const isPaused = status.status === 'paused';
	const where = describeFailing(failing) ?? count(status.failing, 'page');
	const error = failing.hosts[0]?.lastError;
	const errors = error ? [`The latest error on ${failing.hosts[0].host}: ${error}`] : [];
	const [accident] = status.accidents;
	if (accident) {
		const text = `${accident.host} is suspect: most of its pages give ${accident.cause}.`;
		const advice = `If the change is meant, run: render-sweep accept ${accident.host}`;
		return { text, tone: 'bad', details: ['Its good pages are kept until the site has recovered.', advice] };
	}
	if (!isPaused && capacity.isFailing) return { text: `Renders are failing: ${where}.`, tone: 'bad', details: errors };

	const details = status.failing > 0 ? [`Failing: ${where}.`] : [];
	if (isPaused) return { text: 'Paused: no render starts until you resume.', tone: 'warn', details };
	if (upcoming?.rows === 0 && capacity.backlog === 0) {
		return { text: 'Nothing is scheduled yet.', tone: 'plain', details };
	}
	if (due > capacity.blocked && leased === 0 && rendererCounts.active === 0) {
		const text = `No renderer is working, and ${count(due, 'page')} ${due === 1 ? 'is' : 'are'} due.`;
		return { text, tone: 'bad', details: ['Start one with: render-sweep work --browser', ...details] };
	}
	return { text: capacity.summary, tone: VERDICT_TONES[capacity.verdict], details };
}

function describeFailing({ hosts, isWhole }: Failing): string | undefined {
	if (hosts.length === 0) return undefined;
	const total = sum(hosts, ({ failing }) => failing);
	const names = list(hosts.map(({ host }) => host));
	const where = hosts.length === 1 ? names : `${count(hosts.length, 'host')} (${names})`;
	return `${isWhole ? '' : 'over '}${count(total, 'page')} on ${where}`;
}
