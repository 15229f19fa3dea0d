export { decode, IDENTITY } from '../../protocol/content-coding.ts';
