import * as Klaro from 'klaro';

Klaro.setup({
	lang: 'en',
	mustConsent: true,
	acceptAll: true,
	services: [{ name: 'statistics', title: 'Visitor statistics', purposes: ['analytics'] }],
});
