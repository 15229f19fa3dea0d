/** The records of inquiries, which the cluster shares, and what follows when an accident ends. */
import type { Accepted, Accident, TimedAccident } from '../../protocol/accidents.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import { DAY_MS, MINUTE_MS } from '../../protocol/limits.ts';
import { causeOfContent, idOf, isOpen, type Inquiry } from '../domain/accident.ts';
import { toWhole, type StoredRow } from '../domain/row.ts';
import { readAll, type Store } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import { readEndedAccidents, recordEnd } from './past.ts';
import { rowsOfHost } from './sample.ts';
import { makeDue } from '../schedule/make-due.ts';

export async function readInquiries({ inquiries }: Store): Promise<Inquiry[]> {
	return [...(await readAll(inquiries)).values()];
}

export async function readAccidents(store: Store): Promise<Accident[]> {
	return (await readInquiries(store)).filter(({ state }) => state === 'confirmed').map(toAccident);
}

/** Those of the last month, the ones that last first. */
export async function listAccidents({ store }: Context): Promise<{ accidents: TimedAccident[] }> {
	const lasting = (await readAccidents(store)).map((accident) => ({ ...accident, end: null }));
	return { accidents: [...lasting, ...(await readEndedAccidents(store))] };
}

/** Lets what the host's pages give take effect. */
export async function accept(context: Context, host: string): Promise<Accepted> {
	const open = (await readInquiries(context.store)).filter((inquiry) => inquiry.host === host && isOpen(inquiry));
	if (open.length === 0) throw new HttpError(409, `host: ${quote(host)} has no accident to accept`);
	for (const inquiry of open) await setState(context, inquiry, 'accepted');
	return { accepted: open.map(toAccident) };
}

/** It leaves alone an inquiry that has been closed since it was read. */
export async function setState({ store, clock, log }: Context, read: Inquiry, state: Inquiry['state']): Promise<void> {
	const [inquiry] = await store.inquiries.read([idOf(read)]);
	if (!inquiry || !isOpen(inquiry)) return;
	const at = clock.now();
	const clearedAt = state === 'cleared' ? at : undefined;
	await store.inquiries.write([[idOf(inquiry), { ...inquiry, state, at, clearedAt }]]);
	if (inquiry.state === 'confirmed' && (state === 'recovered' || state === 'accepted')) {
		await recordEnd(store, inquiry, {
			at,
			how: state === 'accepted' && at - inquiry.since >= DAY_MS ? 'lapsed' : state,
		});
	}
	if (state !== 'cleared') log.warn(`an accident is ${state}`, `most pages of ${inquiry.host} gave ${inquiry.cause}`);
}

/** Makes this node's pages due that an accident held back, or displaced before it was noticed. */
export async function renderAffected(context: Context, { host, cause, since, at }: Inquiry): Promise<void> {
	const { memory, store } = context;
	const wasTried = (row: StoredRow): boolean => {
		const endedAt = toWhole(row.lastEndedAt) ?? 0;
		return endedAt >= since - DAY_MS && endedAt <= at + MINUTE_MS;
	};
	const isAffected = async (key: string, { lastOutcome }: StoredRow): Promise<boolean> => {
		if (lastOutcome !== 'rendered' && lastOutcome !== 'unchanged') return true;
		const page = await store.pages.read(key);
		return page !== undefined && causeOfContent(page) === cause;
	};
	for await (const rows of rowsOfHost(context, host)) {
		const tried = memory.cluster.onlyOwned(rows, ([key]) => key).filter(([, row]) => wasTried(row));
		const areAffected = await Promise.all(tried.map(([key, row]) => isAffected(key, row)));
		await makeDue(
			context,
			tried.filter((_, index) => areAffected[index]).map(([key]) => key),
		);
	}
}

function toAccident({ host, cause, since }: Inquiry): Accident {
	return { host, cause, since };
}
