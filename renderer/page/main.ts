/** The script that runs in a page before any of its own. The build bundles it with what it imports. */
import { watchBrowserWork, watchChannels } from './activity.ts';
import { watchAnimations } from './animations.ts';
import type { PageApi } from './api.ts';
import { watchChanges } from './changes.ts';
import { watchErrors } from './errors.ts';
import { skipViewTransitions, watchObservers } from './frames.ts';
import { watchIframes } from './iframes.ts';
import { pretendImagesLoad } from './images.ts';
import { watchLazyContent } from './lazy-content.ts';
import { watchResponses } from './responses.ts';
import { advance, watchNavigation } from './rest.ts';
import { snapshot } from './snapshot.ts';
import { readState } from './state.ts';
import { watchStyleSheets } from './styles.ts';
import { replaceTime } from './timers.ts';
import { wrapMethod } from './wrap.ts';

/** Runs in every frame. Only the top one is watched, since only it is stored. */
export function start(loadsImages: boolean): void {
	disableFeatures();
	// The real window is tiny, and a page may choose its layout by these.
	Object.assign(window, { outerWidth: screen.width, outerHeight: screen.height });
	if (window !== window.top) return;
	if (location.href !== 'about:blank') watchPage(loadsImages);
	const api: PageApi = { advance, readState, snapshot, leave, clearSession };
	Object.defineProperty(window, Symbol.for('harper-render-sweep'), { value: api });
}

function disableFeatures(): void {
	// A second window would be outside the worker's control, and a service worker would outlive the page.
	window.open = () => null;
	Reflect.deleteProperty(window, 'SharedWorker');
	// What a page sends as it is left would pass the worker by, and count as a visit.
	for (const event of ['pagehide', 'unload', 'visibilitychange']) {
		window.addEventListener(event, (heard) => heard.stopImmediatePropagation(), true);
	}
	Reflect.deleteProperty(window, 'fetchLater');
	wrapMethod(window.ServiceWorkerContainer?.prototype, 'register', () =>
		Promise.reject(new DOMException('Service workers are off while prerendering', 'SecurityError')),
	);
}

function watchPage(loadsImages: boolean): void {
	watchErrors();
	replaceTime();
	watchNavigation();
	watchChannels();
	watchBrowserWork();
	watchChanges();
	watchIframes();
	watchObservers();
	watchAnimations();
	skipViewTransitions();
	watchResponses();
	watchLazyContent();
	watchStyleSheets();
	if (!loadsImages) pretendImagesLoad();
}

function leave(): void {
	location.replace('about:blank');
}

function clearSession(): void {
	if (location.href !== 'about:blank') throw new Error('the page has not been left');
	sessionStorage.clear();
	window.name = '';
}
