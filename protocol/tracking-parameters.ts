/**
 * Parameters that say where a click came from, and never what the page shows. Most names are from
 * github.com/mpchadwick/tracking-query-params-registry, less those that a site may use itself, such as `si` and `campid`.
 * Rows store a hash of the normal form, so all nodes of a release need the same list, and no package's version decides it.
 */
const PREFIXES = ['utm_', 'mtm_', 'matomo_', 'piwik_', 'gad_'];

const NAMES_BY_PLATFORM = {
	google: 'gclid gclsrc dclid gbraid wbraid srsltid gQT _ga _gl',
	otherSearch: 'msclkid yclid ysclid vmcid',
	social: 'fbclid igshid igsh mibextid twclid ttclid li_fat_id epik ScCid rdt_cid ndclid',
	hubspot: '_hsenc _hsmi hsa_acc hsa_ad hsa_cam hsa_grp hsa_kw hsa_mt hsa_net hsa_src hsa_tgt hsa_ver',
	mail: 'mc_cid mc_eid mkt_tok _ke _kx dm_i _bta_c _bta_tid trk_contact trk_module trk_msg trk_sid sms_click sms_uph',
	analytics: 'pk_campaign pk_keyword pk_kwd ef_id s_kwcid tw_adid tw_campaign tw_content tw_source tw_term',
	affiliates: 'irclickid _branch_match_id mkwid pcrid mkcid mkevt mkrid gdffi gdfms gdftrk',
};

const NAMES: ReadonlySet<string> = new Set(Object.values(NAMES_BY_PLATFORM).flatMap((names) => names.split(' ')));

export function isTracking(name: string): boolean {
	return NAMES.has(name) || PREFIXES.some((prefix) => name.startsWith(prefix));
}

/** The list by which release c354927 made its rows' keys and hashes. */
export function wasTracking(name: string): boolean {
	return /^(utm_.*|gclid|fbclid|msclkid)$/.test(name);
}
