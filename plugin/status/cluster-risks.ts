import { groupBy } from '../../protocol/batches.ts';
import { messageOf } from '../../protocol/errors.ts';
import { RISK_KINDS, type ClusterRisks, type Risk } from '../../protocol/risks.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import type { Context } from '../sync/context.ts';
import { readOverview } from './overview.ts';

const READ_RISKS = defineCommand({ name: 'readRisks', run: async (context) => (await readOverview(context)).risks });

export async function readClusterRisks(context: Context): Promise<ClusterRisks> {
	const { fleet = [] } = context.memory.cluster.view ?? {};
	const heard = fleet.filter(({ state }) => state !== 'silent' && state !== 'drained').map(({ hostname }) => hostname);
	const ofNodes = [...new Set([context.node, ...heard])].map(async (node) => {
		const risks = await runOn(context, node, READ_RISKS, null).catch((error: unknown) => [unknownRisks(node, error)]);
		return risks.map((risk) => ({ node, risk }));
	});
	const alike = groupBy((await Promise.all(ofNodes)).flat(), ({ risk }) => risk.summary);
	const risks = [...alike.values()].map((group) => ({ ...group[0].risk, nodes: group.map(({ node }) => node) }));
	return { risks: risks.toSorted((one, other) => RISK_KINDS.indexOf(one.kind) - RISK_KINDS.indexOf(other.kind)) };
}

function unknownRisks(node: string, error: unknown): Risk {
	const summary = `${node} did not say how it is: ${messageOf(error)}`;
	return { kind: 'node-silent', severity: 'warning', summary, advice: "Open that node's own dashboard." };
}
