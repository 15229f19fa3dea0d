import { QueryClientProvider } from '@tanstack/preact-query';
import { render } from 'preact';
import { Notices } from './components/actions.tsx';
import { queryClient } from './queries.ts';
import { App } from './shell/app.tsx';
import { keepPlace } from './shell/place.ts';

const app = document.getElementById('app')!;
keepPlace(app);
render(
	<QueryClientProvider client={queryClient}>
		<Notices>
			<App />
		</Notices>
	</QueryClientProvider>,
	app,
);
