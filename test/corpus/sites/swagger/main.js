// oxlint-disable import/no-unassigned-import
import '../../shared/shop.css';
import { setHead } from '../../shared/head.js';
import { FOOTER } from '../../shared/text.js';

document.querySelector('footer').textContent = FOOTER;

const ui = SwaggerUIBundle({
	url: `${ENV.api}/specs${location.pathname}.json`,
	dom_id: '#swagger-ui',
	deepLinking: true,
	validatorUrl: null,
	onComplete() {
		const { title, summary } = ui.specSelectors.info().toJS();
		setHead(title, summary);
	},
});
