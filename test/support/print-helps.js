// Prints as JSON what a command line answers to `--help`, alone and after each command. A process for each would take seconds.
import { pathToFileURL } from 'node:url';

const main = process.argv[2];
process.exit = () => {
	throw new Error('the help is over');
};

async function helpOf(...args) {
	let text = '';
	process.stdout.write = (more) => (text += more);
	process.argv = [process.execPath, main, ...args, '--help'];
	await import(`${pathToFileURL(main)}?${args}`);
	return text;
}

const helps = { '': await helpOf() };
for (const name of helps[''].split('Commands:')[1].match(/(?<=^ {2})[\w-]+/gm)) helps[name] = await helpOf(name);
delete process.stdout.write;
console.log(JSON.stringify(helps));
process.exitCode = 0;
