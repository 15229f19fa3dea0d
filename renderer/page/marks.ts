/** Attributes that stand in, on a stored page, for what only a script can make. Its selectors are rewritten to use them. */

/** On each element of a shadow root, and on its host. The value is the number of that root's styles. */
export const SHADOW_ATTRIBUTE = 'data-shadow';
export const HOST_ATTRIBUTE = 'data-shadow-host';
/** On a custom element that the page never defined. */
export const UNDEFINED_ATTRIBUTE = 'data-undefined';
