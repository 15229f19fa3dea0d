import { Kind, parse, type DocumentNode } from 'graphql/language/index.js';
import { LRUCache } from 'lru-cache';

export interface GraphqlRequest {
	operation?: string;
	/** Unset for a persisted one, which has no text and might be either. */
	onlyReads?: boolean;
	/** The same for a persisted query and for its retry with the text. */
	identity: string;
}

interface Sent {
	query?: unknown;
	operationName?: unknown;
	variables?: unknown;
	extensions?: unknown;
	documentId?: unknown;
}

const documents = new LRUCache<string, DocumentNode | false>({ max: 200 });

/** Undefined unless the request is a GraphQL operation, or a batch of them. */
export function graphqlOf(url: URL, body: string | undefined): GraphqlRequest | undefined {
	if (body === undefined && !/[?&](?:query|operationName|extensions|documentId)=/.test(url.search)) return undefined;
	const sent = body === undefined ? Object.fromEntries(url.searchParams) : (parseJson(body) ?? { query: body });
	const parts = [sent].flat().map((one) => partOf((one ?? {}) as Sent));
	if (parts.length === 0 || !parts.every((part) => part !== undefined)) return undefined;
	const reads = parts.map(({ onlyReads }) => onlyReads);
	return {
		operation: parts[0].operation,
		onlyReads: reads.includes(false) ? false : reads.every(Boolean) || undefined,
		identity: parts.map(({ identity }) => identity).join(),
	};
}

/** Why an answer is a failure although it came: it has errors, and its data, or a top field of that, is null. */
export function graphqlFault(body: Buffer): string | undefined {
	if (!body.includes('"errors"')) return undefined;
	const results = [parseJson(body.toString())].flat() as ({ errors?: unknown; data?: object | null } | undefined)[];
	const hasFailed = results.some((result) => {
		const hasErrors = Array.isArray(result?.errors) && result.errors.length > 0;
		return hasErrors && (!result?.data || Object.values(result.data).includes(null));
	});
	return hasFailed ? 'answered with GraphQL errors in place of its data' : undefined;
}

function partOf({ query, operationName, variables, extensions, documentId }: Sent): GraphqlRequest | undefined {
	const document = typeof query === 'string' ? parseDocument(query) : undefined;
	const hash = /sha256Hash\W+(\w+)/.exec(JSON.stringify(extensions) ?? '')?.[1] ?? documentId;
	const isPersisted = query === undefined && (hash !== undefined || (operationName && variables));
	if (!document && !isPersisted) return undefined;
	const definitions = document
		? document.definitions.filter(({ kind }) => kind !== Kind.FRAGMENT_DEFINITION)
		: undefined;
	const operations = definitions?.filter((definition) => definition.kind === Kind.OPERATION_DEFINITION);
	const name = operationName || operations?.[0]?.name?.value;
	const values = typeof variables === 'string' ? variables : JSON.stringify(variables);
	return {
		operation: typeof name === 'string' && /^\w{1,200}$/.test(name) ? name : undefined,
		onlyReads: operations && operations.filter(({ operation }) => operation === 'query').length === definitions!.length,
		identity: JSON.stringify([hash ?? query ?? name, values]),
	};
}

function parseDocument(text: string): DocumentNode | false {
	if (documents.has(text)) return documents.get(text)!;
	try {
		documents.set(text, text.includes('{') && parse(text, { noLocation: true }));
	} catch {
		documents.set(text, false);
	}
	return documents.get(text)!;
}

function parseJson(text: string): unknown {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}
