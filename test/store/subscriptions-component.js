// Staged beside the plugin's own entry. It breaks the plugin's subscriptions in the two ways that Harper can.
import { PeerRpc } from '../plugin/cluster/peer-rpc.js';
import { systemClock } from '../plugin/ports/clock.js';
import { harper } from '../plugin/harper/host.js';
import { harperTable } from '../plugin/harper/api.js';
import { HarperCluster } from '../plugin/harper/cluster.js';

const BREAKS = {
	close: (subscription) => subscription.emit('close'),
	error(subscription) {
		subscription.send(new Error('broken on purpose'));
		subscription.end();
	},
};

/** Returns the list that the table's subscriptions will be added to. */
function recordSubscriptions(table) {
	const subscriptions = [];
	const subscribe = table.subscribe.bind(table);
	table.subscribe = async (...request) => {
		const subscription = await subscribe(...request);
		subscriptions.push(subscription);
		return subscription;
	};
	return subscriptions;
}

const feeds = recordSubscriptions(harperTable('render_schedule', 'RenderSchedule'));
const letters = recordSubscriptions(harperTable('render_relay', 'Letter'));

/** A node that calls itself, which needs no replication. */
const relay = new PeerRpc({
	node: 'self',
	cluster: new HarperCluster(),
	clock: systemClock,
	log: { warn() {} },
	isHeard: () => true,
	handler: () => async (call) => ({ head: { echo: call.head.text }, body: call.body }),
});

const ACTIONS = {
	async call(text) {
		const answer = await relay.call('self', { head: { text }, body: new Uint8Array(1) });
		return answer.head.echo;
	},
	'break-feed': (how) => breakAll(feeds, how),
	'break-letters': (how) => breakAll(letters, how),
};

/** Returns how many were open. */
function breakAll(subscriptions, how) {
	const open = subscriptions.splice(0);
	for (const subscription of open) BREAKS[how](subscription);
	return open.length;
}

harper.server.http(
	async (request, next) => {
		const [, prefix, action, argument] = request.pathname.split('/');
		if (prefix !== 'subscriptions') return next(request);
		return { status: 200, headers: new Map(), body: String(await ACTIONS[action](argument)) };
	},
	{ name: 'subscriptions', after: 'authentication' },
);
