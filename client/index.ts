/** `harper-render-sweep/client` */
export { QueueError, type ConnectionOptions } from './connection.ts';
export { QueueClient } from './queue-client.ts';
export type * from './types.ts';
export type { Render, Rendering, WorkerEvent, WorkerOptions, WorkerSummary } from './worker/options.ts';
export { runWorker } from './worker/worker.ts';
