export { summarize } from '../../protocol/page-summary.ts';
