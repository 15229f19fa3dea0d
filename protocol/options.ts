import { z } from 'zod';
import { hostOfUrl, normalizeHost } from './cache-key.ts';
import { closedObject, describeIssues, deviceType, duration, hostName, interval, wholeNumber } from './fields.ts';
import { headerMapping } from './host-headers.ts';
import { DAY_MS, HOUR_MS, MAX_BATCH_ITEMS, MAX_INTERVAL_MS, MAX_KEY_BYTES } from './limits.ts';
import { serving } from './serving-options.ts';
import { rules } from './rules.ts';

const MAX_LISTED_HOSTS = 100_000;
const MAX_SITEMAPS = 1000;

const hostLimit = closedObject({
	concurrency: wholeNumber(1, 1_000_000).optional(),
	perSecond: z.number().min(0.0001).max(1_000_000).optional(),
});

export type HostLimit = z.output<typeof hostLimit>;

const hostLimits = z.record(z.string(), hostLimit).transform((limits, context) => {
	const entries = Object.entries(limits).map(([name, limit]): [string, HostLimit] => {
		const host = name === '*' ? name : normalizeHost(name);
		if (host === undefined) {
			context.addIssue({ code: 'custom', path: [name], message: 'is not a host name or "*"; give no scheme or port' });
		}
		return [host ?? name, limit];
	});
	if (entries.length > MAX_LISTED_HOSTS) {
		context.addIssue({ code: 'custom', message: `lists more than ${MAX_LISTED_HOSTS} hosts` });
	}
	return Object.fromEntries(entries);
});

const sitemapUrl = z
	.string({ error: 'must be an http or https URL' })
	.trim()
	.refine((url) => hostOfUrl(url) !== undefined && URL.canParse(url), {
		error: 'must be an http or https URL',
		abort: true,
	})
	.refine((url) => new URL(url).username + new URL(url).password === '', {
		error: 'must hold no credentials',
	})
	.transform((url) => new URL(url).href.split('#')[0])
	.refine((url) => url.length <= MAX_KEY_BYTES, { error: `is longer than the limit of ${MAX_KEY_BYTES} bytes` });

const sitemap = closedObject({
	url: sitemapUrl,
	refreshInterval: interval.prefault('1h'),
	interval: interval.optional(),
	prune: z.boolean().default(false),
	allowHosts: z
		.array(z.union([z.literal('*'), hostName], { error: 'must be a host name or "*"; give no scheme or port' }))
		.max(1000)
		.default([]),
	headers: headerMapping.optional(),
})
	// `headers` is not enumerable, so no JSON, copy or log of the options has it.
	.transform((entry) => Object.defineProperty(entry, 'headers', { enumerable: false }));

export type Sitemap = z.output<typeof sitemap>;

const sitemaps = z
	.array(z.preprocess((entry) => (typeof entry === 'string' ? { url: entry } : entry), sitemap))
	.max(MAX_SITEMAPS)
	.refine((entries) => new Set(entries.map(({ url }) => url)).size === entries.length, { error: 'lists a URL twice' });

const adaptive = z.union([z.boolean(), closedObject({ rendersPerHour: z.number().min(0.001).max(1e9) })], {
	error: 'must be false, true or { rendersPerHour }, with a number from 0.001 to 1000000000',
});

const roleNames = z.array(z.string().min(1)).max(100);

const optionsSchema = closedObject({
	sweepInterval: duration(10, DAY_MS).prefault('1m'),
	sweepCap: wholeNumber(1, 100_000_000).default(500_000),
	readyCapacity: wholeNumber(1, 10_000_000).default(2_000_000),
	auditInterval: duration(0, 366 * DAY_MS).prefault('1h'),
	defaultInterval: interval.prefault('24h'),
	adaptive: adaptive.default(false),
	minInterval: interval.prefault('1h'),
	maxInterval: interval.prefault('7d'),
	sitemapBoost: z.number().min(0.001).max(1_000_000).default(2),
	deviceTypes: z
		.array(deviceType)
		.min(1)
		.max(16)
		.transform((devices) => [...new Set(devices)])
		.prefault(['desktop']),
	leaseTime: duration(100, 7 * DAY_MS).prefault('10m'),
	maxClaim: wholeNumber(1, MAX_BATCH_ITEMS).default(1000),
	maxAttempts: wholeNumber(1, 100).default(3),
	retryDelay: duration(0, 7 * DAY_MS).prefault('30s'),
	recheckInterval: interval.prefault('7d'),
	hostLimits: hostLimits.prefault({}),
	rules: rules.prefault([]),
	maxRenderAge: duration(0, MAX_INTERVAL_MS).default(0),
	canaries: z.boolean().default(false),
	guardPages: z
		.boolean()
		.nullish()
		.transform((isOn) => isOn ?? true),
	sitemaps: sitemaps.prefault([]),
	serving,
	rendererRoles: roleNames.default(['renderer']),
	operatorRoles: roleNames.default([]),
	metricsRoles: roleNames.default([]),
	callbackOrigin: z
		.url({ protocol: /^https?$/, error: 'must be an http or https origin, such as https://render.example.com' })
		.transform((url) => new URL(url).origin)
		.nullable()
		.default(null),
	/** In bytes. Null follows the size of the disk. */
	diskReserve: wholeNumber(1_000_000, 1e15).nullable().default(null),
	indexAccess: z.enum(['auto', 'search']).default('auto'),
	replicas: z
		.union([z.literal('all').transform(() => null), z.null(), wholeNumber(1, 1000)], {
			error: 'must be "all" or a whole number from 1 to 1000',
		})
		.default(null),
	nodeTimeout: duration(1000, HOUR_MS).prefault('10s'),
	handoverRate: wholeNumber(1, 1_000_000).default(2000),
});

/** The options in force. Durations are in milliseconds. */
export type Options = z.output<typeof optionsSchema>;

export const OPTION_NAMES: readonly string[] = Object.keys(optionsSchema.shape);

/** Throws an error that names each bad option and its cause. */
export function parseOptions(raw: unknown): Options {
	const parsed = optionsSchema.safeParse(raw ?? {});
	if (parsed.success) return parsed.data;
	throw new Error(`Bad harper-render-sweep options: ${describeIssues(parsed.error)}`, { cause: parsed.error });
}

export function limitOfHost({ hostLimits: limits }: Pick<Options, 'hostLimits'>, host: string): HostLimit {
	return (Object.hasOwn(limits, host) ? limits[host] : limits['*']) ?? {};
}
