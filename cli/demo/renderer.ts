import { messageOf } from '../../protocol/errors.ts';
import { openRenderer } from '../../renderer/open-renderer.ts';
import type { Renderer } from '../../renderer/renderer.ts';

export interface DemoRenderer extends Renderer {
	isBrowser: boolean;
	description: string;
}

const LOOPBACK_ONLY = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
const GET_CHROMIUM = `To see a JavaScript site rendered, install Chromium or Chrome, and start again:
              Debian:  sudo apt-get install chromium-headless-shell
              macOS:   brew install --cask google-chrome
              Others:  https://www.google.com/chrome/`;

/** The machine's Chromium if it has one that starts, and else plain fetching. */
export async function openDemoRenderer(chromium: string | undefined): Promise<DemoRenderer> {
	if (chromium === undefined) return withoutBrowser('No Chromium was found');
	const open = async (sandbox: boolean): Promise<DemoRenderer> => ({
		...(await openRenderer({ browser: true, chromium, sandbox, chromiumArg: sandbox ? [] : [LOOPBACK_ONLY] })),
		isBrowser: true,
		description: `${chromium}${sandbox ? '' : '  (its sandbox does not start here, so it may reach only loopback)'}`,
	});
	return open(true)
		.catch(() => open(false))
		.catch((error: unknown) => withoutBrowser(messageOf(error).split(/[;\n]/)[0]));
}

async function withoutBrowser(cause: string): Promise<DemoRenderer> {
	const description = `${cause}, so the site is plain HTML, and its pages are only fetched.\n            ${GET_CHROMIUM}`;
	return { ...(await openRenderer({ sandbox: true })), isBrowser: false, description };
}
