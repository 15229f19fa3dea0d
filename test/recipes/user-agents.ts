const IPHONE =
	'Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148';
const android = (device, app) =>
	`Mozilla/5.0 (Linux; Android 14; ${device}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36 ${app}`;
const compatible = (name) => `Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; ${name})`;

/** Each with its family. */
export const CRAWLERS = {
	Googlebot: 'google',
	[android('Nexus 5X', '(compatible; Googlebot/2.1; +http://www.google.com/bot.html)')]: 'google',
	'Mozilla/5.0 (X11; Linux x86_64; Storebot-Google/1.0) AppleWebKit/537.36 Chrome/126.0.0.0 Safari/537.36': 'google',
	'AdsBot-Google (+http://www.google.com/adsbot.html)': 'google',
	[compatible('ClaudeBot/1.0; +claudebot@anthropic.com')]: 'anthropic',
	[compatible('Claude-SearchBot/1.0')]: 'anthropic',
	[compatible('Claude-User/1.0')]: 'anthropic',
	[compatible('OAI-SearchBot/1.0')]: 'openai',
	[compatible('ChatGPT-User/1.0')]: 'openai',
	[compatible('Amazonbot/0.1')]: 'amazon',
	[compatible('PerplexityBot/1.0')]: 'perplexity',
	[compatible('bingbot/2.0')]: 'bing',
	'Mozilla/5.0 (compatible; YandexImages/3.0; +http://yandex.com/bots)': 'yandex',
	'Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/help/us/ysearch/slurp)': 'yahoo',
	'DuckDuckBot/1.1': 'duckduckgo',
	'Pinterest/0.2 (+http://www.pinterest.com/)': 'pinterest',
	'facebookexternalhit/1.1': 'meta',
	'WhatsApp/2.23.20.0 A': 'messaging',
	'Sogou web spider/4.0(+http://www.sogou.com/docs/help/webmasters.htm#07)': 'other',
	'Screaming Frog SEO Spider/21.0': 'other',
	[compatible('PetalBot')]: 'other',
};

export const OTHERS = [
	...['[Pinterest/iOS]', 'YaBrowser/24.7 YaApp_iOS/2407 YandexSearch/24.7', 'DuckDuckGo/7 Safari/605.1.15']
		.concat('GSA/330.0 Safari/604.1', '[FBAN/FBIOS;FBAV/470.0]', '[LinkedInApp]/9.30', 'Twitter for iPhone/10.50')
		.concat('Tumblr/35.0', 'Viber/23.1', 'YJApp-IOS jp.co.yahoo.ipn.appli/4.100', 'SogouMobileBrowser/12.1')
		.map((app) => `${IPHONE} ${app}`),
	...['[Pinterest/Android]', 'YandexSearch/24.7 YandexSearchBrowser/24.7', 'WhatsApp/2.24', 'MetaIAB Facebook']
		.concat('Instagram 340.0 Android (34/14; Google/google; Pixel 8)', 'Telegram-Android/11.0', 'baiduboxapp/13.60')
		.flatMap((app) => [android('Pixel 8; wv', app), android('CUBOT X30', app)]),
	'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0',
	'Pinterest/12.25 CFNetwork/1496 Darwin/23.5.0',
	'Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)',
	'curl/8.5.0',
	'okhttp/4.12.0',
	'',
];
