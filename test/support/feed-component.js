// Staged beside the plugin's own entry. It ends the change feed of its thread, and can keep it from being opened again.
import { harperTable } from '../plugin/harper/api.js';

const table = harperTable('render_schedule', 'RenderSchedule');
const subscribe = table.subscribe.bind(table);
let latest;
let isBroken = false;

table.subscribe = async (...request) => {
	if (isBroken) throw new Error('broken on purpose');
	return (latest = await subscribe(...request));
};

export function breakFeed() {
	isBroken = true;
	latest?.emit('close');
}

export function mendFeed() {
	isBroken = false;
}
