import type { Outlook } from '../types.ts';
import type { WorkerContext } from './context.ts';
import { backoffMs } from './waiting.ts';

export interface NodeListener {
	onStatus(nodeUrl: string, announced: Outlook): void;
	/** The statuses received so far may now be out of date. */
	onDisconnect(): void;
}

const TOPIC = 'queue_status/#';
const DEFAULT_PORT = 9926;
/** MQTT's codes for bad credentials and for no authority, in versions 3 and 5. */
const ACCESS_ERROR_CODES: ReadonlySet<unknown> = new Set([4, 5, 134, 135]);

/** Subscribes to the nodes' retained status messages, and reconnects as needed. Returns a function that unsubscribes. */
export async function subscribeToNodes(
	mqttUrl: string,
	context: WorkerContext,
	listener: NodeListener,
): Promise<() => void> {
	if (!/^(mqtts?|wss?):\/\//i.test(mqttUrl) || !URL.canParse(mqttUrl)) {
		throw new TypeError('mqttUrl: must be an mqtt, mqtts, ws or wss URL, such as ws://127.0.0.1:9926');
	}
	const { protocol, host } = new URL(mqttUrl);
	const scheme = protocol === 'mqtts:' || protocol === 'wss:' ? 'https' : 'http';
	const { username, password, nodeUrl = (name): string => `${scheme}://${name}:${DEFAULT_PORT}` } = context.settings;
	const { connect } = await import('mqtt');
	const client = connect(mqttUrl, { username, password, resubscribe: false, reconnectOnConnackError: true });
	let failures = 0;
	client.on('connect', () => {
		failures = 0;
		client.subscribe(TOPIC, { qos: 1 }, (error) => {
			if (error && client.connected) context.fail(new Error(`${host} refused the topic ${TOPIC}: ${error.message}`));
		});
	});
	client.on('close', () => {
		client.options.reconnectPeriod = backoffMs(++failures);
		listener.onDisconnect();
	});
	client.on('error', (error) => {
		const { code } = error as { code?: unknown };
		if (ACCESS_ERROR_CODES.has(code))
			context.fail(new Error(`MQTT at ${host} refused the credentials: ${error.message}`));
		else if (!context.isStopping) context.warn(`will connect to MQTT at ${host} again`, error.message || code);
	});
	client.on('message', (topic, payload) => {
		// An empty message only clears a retained one.
		if (payload.length === 0) return;
		try {
			const announced = JSON.parse(payload.toString()) as Outlook;
			listener.onStatus(nodeUrl(urlHostOf(announced.hostname)), announced);
		} catch (error) {
			context.warn(`ignored a message on ${JSON.stringify(topic)}`, error);
		}
	});
	return () => void client.end(true);
}

function urlHostOf(hostname: unknown): string {
	if (typeof hostname !== 'string' || !/^[\w.:[\]-]+$/.test(hostname)) throw new Error('it names no host');
	return hostname.includes(':') && !hostname.startsWith('[') ? `[${hostname}]` : hostname;
}
