import { attributeNamesOf, attributeOf, computedStyleOf, matches, nameOf } from './dom.ts';
import { UNDEFINED_ATTRIBUTE } from './marks.ts';
import { hasLostShorthand } from './styles.ts';

/** What a tag's name gives an element, and so what one that is written under another name has to be told. */
const LOOK = `display margin padding color font-size font-weight line-height text-align white-space list-style-type
	border-collapse border-spacing vertical-align`.split(/\s+/);

/** The element's attributes, with the state that a script keeps in properties. */
export function attributesOf(element: Element): Map<string, string> {
	const attributes = new Map(attributeNamesOf(element).map((name) => [name, attributeOf(element, name) ?? '']));
	const setFlag = (name: string, isSet: boolean): unknown =>
		isSet ? attributes.set(name, '') : attributes.delete(name);
	if (element instanceof HTMLInputElement) {
		if (element.type === 'checkbox' || element.type === 'radio') setFlag('checked', element.checked);
		else if (!['password', 'file'].includes(element.type) && element.value !== element.defaultValue) {
			attributes.set('value', element.value);
		}
	}
	if (element instanceof HTMLOptionElement) setFlag('selected', element.selected);
	if (element instanceof HTMLMetaElement) {
		if (attributes.has('charset')) attributes.set('charset', 'utf-8');
		if (element.httpEquiv.toLowerCase() === 'content-type') attributes.set('content', 'text/html; charset=utf-8');
	}
	// The parser would make a shadow root of a template that the visitor never saw.
	if (element instanceof HTMLTemplateElement) attributes.delete('shadowrootmode');
	if (nameOf(element).includes('-') && !matches(element, ':defined')) attributes.set(UNDEFINED_ATTRIBUTE, '');
	const style = attributes.get('style');
	if (style && hasLostShorthand(style)) attributes.set('style', withComputedValues(element, style));
	return attributes;
}

export function withLookOf(element: Element, attributes: Map<string, string>): Map<string, string> {
	const computed = computedStyleOf(element);
	const look = LOOK.map((name) => `${name}:${computed.getPropertyValue(name)};`).join('');
	return attributes.set('style', look + (attributes.get('style') ?? ''));
}

function withComputedValues(element: Element, style: string): string {
	const computed = computedStyleOf(element);
	return style.replace(
		/(?<=^| )([a-z][\w-]*): ;/g,
		(_, name: string) => `${name}: ${computed.getPropertyValue(name)};`,
	);
}
