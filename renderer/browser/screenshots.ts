import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { asBinary } from './cbor.ts';
import type { OptionalResource } from './options.ts';
import type { Tab } from './tab.ts';

/** A page that never yields its thread cannot be drawn. */
const TIMEOUT_MS = 20_000;
const MAX_HEIGHT_PX = 10_000;

/** A PNG of the whole page in the tab, or undefined if none could be had. */
export function screenshotOf(tab: Tab): Promise<Buffer | undefined> {
	return inTime(capture(tab));
}

/** Shows HTML at this URL to a reader that runs no script. */
export function screenshotOfStored(
	tab: Tab,
	url: string,
	html: string,
	load: readonly OptionalResource[],
): Promise<Buffer | undefined> {
	const { session } = tab;
	const sent = ['Stylesheet', 'Image', ...(load.includes('fonts') ? ['Font'] : [])];
	tab.onRequest = ({ requestId, resourceType, frameId }) => {
		if (sent.includes(resourceType)) return session.post('Fetch.continueRequest', { requestId });
		if (resourceType !== 'Document' || frameId !== tab.targetId) {
			return session.post('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' });
		}
		const responseHeaders = [{ name: 'content-type', value: 'text/html; charset=utf-8' }];
		const body = asBinary(Buffer.from(html));
		session.post('Fetch.fulfillRequest', { requestId, responseCode: 200, responseHeaders, body });
	};
	async function show(): Promise<Buffer> {
		await session.send('Emulation.setScriptExecutionDisabled', { value: true });
		await Promise.all([once(session.events, 'Page.loadEventFired'), session.send('Page.navigate', { url })]);
		return capture(tab);
	}
	return inTime(show());
}

async function capture({ session, device: { viewport } }: Tab): Promise<Buffer> {
	const { cssContentSize } = await session.send('Page.getLayoutMetrics');
	const height = Math.min(MAX_HEIGHT_PX, Math.max(viewport.height, cssContentSize.height));
	const clip = {
		x: 0,
		y: 0,
		width: Math.max(viewport.width, Math.min(MAX_HEIGHT_PX, cssContentSize.width)),
		height,
		scale: 1,
	};
	const { data } = await session.send('Page.captureScreenshot', { clip, captureBeyondViewport: true });
	return Buffer.from(data, 'base64');
}

function inTime(picture: Promise<Buffer>): Promise<Buffer | undefined> {
	return Promise.race([picture.catch(() => undefined), sleep(TIMEOUT_MS, undefined, { ref: false })]);
}
