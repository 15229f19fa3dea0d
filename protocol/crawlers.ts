/** The families of crawlers that are counted apart. A user agent proves nothing, so these only label. */
import { isbot } from 'isbot';

/** The first that matches wins: some agents also name the crawler that they imitate. */
const FAMILIES = {
	openai: /gptbot|oai-searchbot|chatgpt-user/i,
	anthropic: /claudebot|claude-(user|searchbot)|anthropic-ai/i,
	perplexity: /perplexity(bot|-?user)/i,
	apple: /applebot/i,
	amazon: /amazonbot|amzn-(searchbot|user)/i,
	bing: /bingbot|bingpreview|adidxbot/i,
	yandex: /yandex\w*bot|yandex\.com\/bots/i,
	baidu: /baiduspider/i,
	duckduckgo: /duckduck(bot|go-)|duckassistbot/i,
	yahoo: /yahoo(! slurp| link preview)/i,
	google: /googlebot|google-|-google|googleother|developers\.google\.com/i,
	messaging: /slackbot|discordbot|telegrambot|whatsapp|skypeuripreview/i,
	meta: /facebookexternalhit|facebot|facebookbot|meta-webindexer|meta-external/i,
	twitter: /twitterbot/i,
	linkedin: /linkedinbot/i,
	pinterest: /pinterest(bot|\/0\.)/i,
	other: /^/,
};

export type Crawler = keyof typeof FAMILIES;

export const CRAWLERS = Object.keys(FAMILIES) as [Crawler, ...Crawler[]];

export const FAMILY_PATTERNS = CRAWLERS.filter((name) => name !== 'other').map((name) => FAMILIES[name].source);

/** An app's browser may carry a family's name, so `isbot` decides first. */
export function crawlerOf(userAgent: string): Crawler {
	return isbot(userAgent) ? CRAWLERS.find((crawler) => FAMILIES[crawler].test(userAgent))! : 'other';
}

/** An iPad also says `Mobile`, and an Android tablet does not. */
export function isPhone(userAgent: string): boolean {
	return /mobi|iphone/i.test(userAgent) && !/ipad|tablet/i.test(userAgent);
}
