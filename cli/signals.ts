/** Fires on Ctrl-C, SIGTERM or a closed terminal. The command must then end by itself. */
export function stopSignal(): AbortSignal {
	const stop = new AbortController();
	for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop.abort());
	return stop.signal;
}
