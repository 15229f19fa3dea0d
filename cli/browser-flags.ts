import { Option, type Command } from 'commander';
import { OPTIONAL_RESOURCES } from '../renderer/browser/options.ts';
import { repeatable, wholeNumber } from './arguments.ts';
import { headerFileOption, headerOption } from './header-flag.ts';

/** The flags that `work` and `try` share. */
export function withBrowserFlags(command: Command): Command {
	return command
		.addOption(
			new Option('--chromium <path>', 'the browser to run (default: found on PATH)').implies({ browser: true }),
		)
		.option('--chromium-arg <arg>', 'a flag for the browser; may be repeated', repeatable)
		.option('--no-sandbox', "turn off the browser's sandbox")
		.option('--fresh-context', 'give each page a new browser context, instead of a cleared tab')
		.addOption(new Option('--load <kinds...>', 'what else the browser fetches').choices(OPTIONAL_RESOURCES))
		.option(
			'--max-browser-memory <MB>',
			'replace a browser that grows past this (default: 512 for each page at once, and at least 2048)',
			wholeNumber(1, 2 ** 20),
		)
		.addOption(headerOption())
		.addOption(headerFileOption());
}
