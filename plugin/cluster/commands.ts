/** Typed work that one node can ask of another, and its form on the wire. */
import { HttpError, messageOf, Unavailable } from '../../protocol/errors.ts';
import { hashText } from '../../protocol/hash.ts';
import type { RpcPayload } from '../ports/cluster-store.ts';
import type { Context } from '../sync/context.ts';

/** Input and output travel as JSON, except for a Buffer in a top-level field named `content`. */
export interface Command<Input, Output> {
	/** Nodes of two releases meet in an upgrade, so a command whose input or output changes needs a new name. */
	name: string;
	/** Only a row's owner knows its lease. For any other command, another node that stores the row can stand in. */
	needsLease?: boolean;
	run(context: Context, input: Input): Output | Promise<Output>;
}

/** The node does not own every row that it was expected to, and has done nothing. */
export class NotOwner extends Unavailable {
	constructor() {
		super('the row is changing owner; try again');
	}
}

interface CallHead {
	command: string;
	keyHashes: number[];
	value?: unknown;
}

type ReplyHead =
	| { result: 'done'; value?: unknown }
	| { result: 'notOwner' }
	| { result: 'refused'; status: number; message: string };

const commands = new Map<string, Command<never, unknown>>();

/** Makes a command known to this node, so that its peers can call it by name. */
export function defineCommand<Input, Output>(command: Command<Input, Output>): Command<Input, Output> {
	if (commands.has(command.name)) throw new Error(`two commands are named ${command.name}`);
	commands.set(command.name, command);
	return command;
}

/** Runs a command on this node or on a peer. It throws `NotOwner` unless that node owns all of `ownedKeys`. */
export async function runOn<Input, Output>(
	context: Context,
	node: string,
	command: Command<Input, Output>,
	input: Input,
	ownedKeys: readonly string[] = [],
): Promise<Output> {
	const keyHashes = ownedKeys.map(hashText);
	if (node === context.node) return runIfOwner(context, command, input, keyHashes);
	const answer = await context.peers!.call(node, encode({ command: command.name, keyHashes }, input));
	const head = answer.head as ReplyHead;
	if (head.result === 'done') return decodeValue(answer) as Output;
	if (head.result === 'notOwner') throw new NotOwner();
	throw head.status === 503 ? new Unavailable(head.message) : new HttpError(head.status, head.message);
}

/** The other end of `runOn`. Every failure becomes a reply, so that the caller need not wait for its timeout. */
export async function serveCommand(
	call: RpcPayload,
	{ node, log }: Pick<Context, 'node' | 'log'>,
	whenReady: () => Promise<Context>,
): Promise<RpcPayload> {
	const { command: name, keyHashes } = call.head as CallHead;
	try {
		const command = commands.get(name);
		if (!command)
			throw new Unavailable(`the node ${node} runs another release; try again, or once the upgrade is over`);
		const output = await runIfOwner(await whenReady(), command, decodeValue(call) as never, keyHashes);
		return encode({ result: 'done' }, output);
	} catch (error) {
		if (error instanceof NotOwner) return encode({ result: 'notOwner' });
		if (!(error instanceof HttpError)) log.warn(`the ${name} command of a peer failed`, messageOf(error));
		const status = error instanceof HttpError ? error.status : 503;
		return encode({ result: 'refused', status, message: messageOf(error) });
	}
}

function runIfOwner<Input, Output>(
	context: Context,
	command: Command<Input, Output>,
	input: Input,
	keyHashes: readonly number[],
): Output | Promise<Output> {
	if (!context.memory.cluster.ownsAll(keyHashes)) throw new NotOwner();
	return command.run(context, input);
}

function encode(head: CallHead | ReplyHead, value?: unknown): RpcPayload {
	const { content, ...fields } = (value ?? {}) as { content?: unknown };
	if (Buffer.isBuffer(content)) return { head: { ...head, value: fields }, body: content };
	return { head: { ...head, value }, body: new Uint8Array() };
}

function decodeValue({ head, body }: RpcPayload): unknown {
	const { value } = head as { value?: object };
	return body.length > 0 ? { ...value, content: Buffer.from(body) } : value;
}
