export interface Device {
	platform: string;
	viewport: { width: number; height: number };
	isMobile: boolean;
	isPhone: boolean;
}

const ANDROID = 'Linux; Android 10; K';

const DESKTOP: Device = {
	platform: 'X11; Linux x86_64',
	viewport: { width: 1366, height: 900 },
	isMobile: false,
	isPhone: false,
};
const DEVICES: ReadonlyMap<string, Device> = new Map([
	['mobile', { platform: ANDROID, viewport: { width: 412, height: 915 }, isMobile: true, isPhone: true }],
	['tablet', { platform: ANDROID, viewport: { width: 820, height: 1180 }, isMobile: true, isPhone: false }],
]);

/** Any type but `mobile` and `tablet` is a desktop. */
export function deviceOf(deviceType: string): Device {
	return DEVICES.get(deviceType.toLowerCase()) ?? DESKTOP;
}

/** That of the Chrome with this major version, if one renders the page, and then our name. */
export function userAgentOf({ platform, isPhone }: Device, chromeVersion?: string): string {
	const products = [chromeVersion && `Chrome/${chromeVersion}.0.0.0`, isPhone && 'Mobile', 'Safari/537.36'].filter(
		Boolean,
	);
	return `Mozilla/5.0 (${platform}) AppleWebKit/537.36 (KHTML, like Gecko) ${products.join(' ')} harper-render-sweep`;
}
