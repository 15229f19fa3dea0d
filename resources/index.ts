/** Harper's `jsResource` entry. It loads on every thread, before any `handleApplication`. */
const { server } = globalThis as { server?: { workerIndex?: number } };

// Harper 4.7 also loads this on its main thread, which serves nothing, and would take most of a second over the plugin.
// Harper 5 takes a file for CommonJS if an `await` comes before its first `export`.
export const queue_status = server?.workerIndex === undefined ? undefined : (await import('./mounted.ts')).FleetTopic;
