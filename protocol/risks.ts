/** What may soon leave crawlers with old pages or none. docs/alerts.yml has an alert for each kind. */

/** The most urgent come first. */
export const RISK_KINDS = [
	'no-renderer',
	'accident',
	'disk-full',
	'feed-down',
	'node-silent',
	'failing',
	'origin-down',
	'falling-behind',
	'budget-spent',
	'paused',
	'disk-low',
	'host-held',
	'late',
] as const;

export type RiskKind = (typeof RISK_KINDS)[number];

export interface Risk {
	kind: RiskKind;
	severity: 'critical' | 'warning';
	/** What is wrong, and what to do about it, as sentences. */
	summary: string;
	advice: string;
}

/** The answer of `risks`. */
export interface ClusterRisks {
	/** The most urgent first. A risk that several nodes have is listed once. */
	risks: (Risk & { nodes: string[] })[];
}
