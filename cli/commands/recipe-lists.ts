import { Argument, Command } from 'commander';
import { FORMATS } from '../recipes/formats.ts';

export const command = new Command('recipe-lists')
	.description('print the lists of crawlers and of file types that the recipes use')
	.addArgument(new Argument('<format>', 'js for Express or a Worker').choices(Object.keys(FORMATS)))
	.action((format: keyof typeof FORMATS): void => console.log(FORMATS[format]()));
