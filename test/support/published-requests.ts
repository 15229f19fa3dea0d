/** What nginx 1.22 and Apache 2.4 sent under Prerender's own recipes, with only their URL and token changed. */
export const NGINX = { 'x-prerender-int-type': 'Nginx' };
export const APACHE = {
	'x-prerender-int-type': 'Apache',
	'x-prerender-version': 'prerender-apache@2.0.0',
	'x-forwarded-host': 'a.test',
};

/** The page, and then what follows its host from nginx and from an `.htaccess` file. */
const PATHS = [
	['/', '/', ''],
	['/?x=1', '/%3Fx=1', '?x=1'],
	['/products/kettle', '/products/kettle', 'products/kettle'],
	['/search?q=a%20b+c%26d&x=%C3%A9', '/search%3Fq=a%2520b+c%2526d&x=%25C3%25A9', 'search?q=a%20b+c%26d&x=%C3%A9'],
	['/caf%C3%A9', '/caf%25C3%25A9', 'caf%C3%A9'],
	['/a%2525', '/a%252525', 'a%2525'],
	['/a%23b', '/a%2523b', 'a%23b'],
	['/x#!/a&b', '/x%3F_escaped_fragment_=/a%2526b', 'x?_escaped_fragment_=/a%26b'],
	// Apache itself refuses these.
	['/what%3F', '/what%253F'],
	['/a%2Fb', '/a%252Fb'],
];

export const PUBLISHED_REQUESTS = PATHS.flatMap(([path, fromNginx, fromApache]) => {
	const nginx = ['Nginx', 'Nginx_Php', 'Nginx_Rev_Proxy'].map((type) => ({
		path: `/http://a.test${fromNginx}`,
		headers: { 'x-prerender-int-type': type },
	}));
	// In a virtual host, unlike in `.htaccess`, the path keeps its slash.
	const apache = ['', '/'].map((slash) => ({ path: `/prerender/http://a.test${slash}${fromApache}`, headers: APACHE }));
	const requests = fromApache === undefined ? nginx : [...nginx, ...apache];
	return requests.map((request) => ({ page: `http://a.test${path}`, ...request }));
});
