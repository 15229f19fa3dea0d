/** The outer elements of well-known consent dialogs, and of their backdrops. Nobody consents for a crawler. */

const IDS =
	`onetrust-consent-sdk onetrust-banner-sdk CybotCookiebotDialog CybotCookiebotDialogBodyUnderlay usercentrics-root
	usercentrics-cmp-ui didomi-host qc-cmp2-container truste-consent-track consent_blackbar iubenda-cs-banner axeptio_overlay
	tarteaucitronRoot cmplz-cookiebanner-container BorlabsCookieBox cookiescript_injected_wrapper cookiescript_injected
	cookie-law-info-bar cookie-law-info-again cookie-notice moove_gdpr_cookie_info_bar termly-code-snippet-support
	hs-eu-cookie-confirmation shopify-pc__banner cmpwrapper cmpbox ccc klaro cc-main cc--main orejime lanyard_root
	transcend-consent-manager cookie-information-template-wrapper silktide-wrapper`.split(/\s+/);
const CLASSES =
	`klaro cc-window cc-revoke cky-consent-container cky-overlay cky-modal cky-btn-revisit-wrapper osano-cm-window
	fc-consent-root cookiefirst-root CookieConsent orejime-Main termsfeed-com---nb`.split(/\s+/);

const [ids, classes] = [new Set(IDS), new Set(CLASSES)];

export function isConsentDialog(id: string | null, classNames: string | null): boolean {
	if (id !== null && (ids.has(id) || id.startsWith('sp_message_container'))) return true;
	return classNames !== null && classNames.split(' ').some((name) => classes.has(name));
}
