/** Ways to watch a built-in. A proxy keeps its name, its length and its `instanceof`. */

export type Call = (args: unknown[]) => unknown;

/** Does nothing if the owner is missing, as some are outside a secure context. */
export function wrapMethod<Owner extends object>(
	owner: Owner | undefined,
	name: keyof Owner,
	around: (call: Call, args: unknown[], self: Owner) => unknown,
): void {
	const original = owner?.[name];
	if (!owner || typeof original !== 'function') return;
	owner[name] = new Proxy(original, {
		apply: (target, self, args) => around((given) => Reflect.apply(target, self, given), args, self),
	});
}

/** `around` gets the browser's value, and returns what the page is told. */
export function replaceGetter<Owner extends object, Name extends keyof Owner>(
	owner: Owner,
	name: Name,
	around: (self: Owner, value: Owner[Name]) => Owner[Name],
): void {
	const descriptor = Object.getOwnPropertyDescriptor(owner, name);
	Object.defineProperty(owner, name, {
		...descriptor,
		get(this: Owner): unknown {
			return around(this, descriptor?.get?.call(this));
		},
	});
}

export function wrapConstructor<Instance>(
	name: string,
	around: (construct: (args: unknown[]) => Instance, args: unknown[]) => Instance,
): void {
	const handler: ProxyHandler<new () => object> = {
		construct: (target, args, subclass) =>
			around((given) => Reflect.construct(target, given, subclass), args) as object,
	};
	Reflect.set(window, name, new Proxy(Reflect.get(window, name), handler));
}
