/** The API takes a bare number for milliseconds, which is seldom what somebody who types one means. */
export function withUnit<Text extends string | undefined>(cadence: Text): Text {
	if (!/^[\d.,\s]+$/.test(cadence ?? '')) return cadence;
	throw new Error(
		`Is that ${cadence} seconds, minutes or hours? Add the unit: ${cadence}s, ${cadence}m or ${cadence}h.`,
	);
}
