import { mount } from '../plugin/api.ts';
import { routeCrawler } from './prerender/router.ts';
import { routeRequest } from './router.ts';

export { FleetTopic } from './queue-status.ts';

mount(routeRequest, routeCrawler);
