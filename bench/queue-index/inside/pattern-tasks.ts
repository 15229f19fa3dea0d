/** Tasks that watch or undo the plugin's walks. */
import { readRuleEdit } from '../../../plugin/schedule/rule-edits.ts';
import type { Site } from './site.ts';

/** The stage of the last edit that the plugin has noted, and how many rules that left. */
export async function ruleEdit(site: Site): Promise<{ rules: number; stage: string }> {
	const { edit, progress } = await readRuleEdit((await site.supervisor().whenReady()).context);
	return { rules: edit.rules.length, stage: progress.stage };
}

export async function dropInvalidations(site: Site): Promise<void> {
	const { invalidations } = (await site.supervisor().whenReady()).context.store;
	await invalidations.remove((await invalidations.read()).map(({ id }) => id));
}
