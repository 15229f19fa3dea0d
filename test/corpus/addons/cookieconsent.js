import * as CookieConsent from 'vanilla-cookieconsent';

document.head.append(
	Object.assign(document.createElement('link'), {
		rel: 'stylesheet',
		href: `${ENV.cdn}/vanilla-cookieconsent/dist/cookieconsent.css`,
	}),
);

CookieConsent.run({
	hideFromBots: false,
	disablePageInteraction: true,
	categories: { necessary: { enabled: true, readOnly: true }, analytics: {} },
	language: {
		default: 'en',
		translations: {
			en: {
				consentModal: {
					title: 'We use cookies',
					description: 'They tell us which pages are read.',
					acceptAllBtn: 'Accept all',
					acceptNecessaryBtn: 'Reject all',
				},
				preferencesModal: { title: 'Cookie preferences', sections: [] },
			},
		},
	},
});
