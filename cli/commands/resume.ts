import { pauseCommand } from '../pausing.ts';

export const command = pauseCommand('resume').description('lift the pause that has the same --host and --node');
