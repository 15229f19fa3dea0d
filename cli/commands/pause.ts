import { pauseCommand } from '../pausing.ts';

export const command = pauseCommand('pause').description('stop granting jobs: all of them, or those of a host or node');
