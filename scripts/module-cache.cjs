// Node 20 keeps no compiled code between processes.
const { existsSync, readFileSync, renameSync, statSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { dirname, join } = require('node:path');
const { cachedDataVersionTag, deserialize, serialize } = require('node:v8');
const { Script } = require('node:vm');
const { isMainThread, threadId } = require('node:worker_threads');

const PACKAGES = join(__dirname, '../node_modules/');
/** By then Harper has started, and V8 has compiled what that needs. The spread lets the first to save spare the others. */
const SAVE_AFTER_MS = 20_000 * (1 + Math.random());

/** Keeps where each of the packages' `require`s leads, and their compiled code. Each Harper adds what is missing. */
function cacheModules() {
	const installedAt = statSync(join(PACKAGES, '.installed')).mtimeMs;
	const file = join(__dirname, `../.local/test/modules-${cachedDataVersionTag()}-${installedAt}-${isMainThread}`);
	const read = () => (existsSync(file) ? deserialize(readFileSync(file)) : { paths: new Map(), code: new Map() });
	const { paths, code } = read();
	const scripts = new Map();
	const [resolve, compile] = [Module._resolveFilename, Module.prototype._compile];

	Module._resolveFilename = (request, parent, isMain, options) => {
		if (options || !parent?.path?.startsWith(PACKAGES)) return resolve(request, parent, isMain, options);
		const key = `${parent.path} ${request}`;
		const path = paths.get(key) ?? resolve(request, parent, isMain);
		if (path.startsWith(PACKAGES)) paths.set(key, path);
		return path;
	};
	Module.prototype._compile = function (source, filename, format) {
		// Code from a cache cannot call `import()`.
		if (!filename.startsWith(PACKAGES) || /^#!|\bimport\(/.test(source) || format === 'module')
			return compile.call(this, source, filename, format);
		const script = new Script(Module.wrap(source), { filename, cachedData: code.get(filename) });
		if (!code.has(filename)) scripts.set(filename, script);
		const required = Object.assign((name) => this.require(name), Module.createRequire(filename));
		return script.runInThisContext().call(this.exports, this.exports, required, this, filename, dirname(filename));
	};

	function save() {
		if (scripts.size === 0) return;
		const kept = read();
		const added = [...scripts].filter(([filename]) => !kept.code.has(filename));
		if (added.length === 0) return;
		for (const [filename, script] of added) kept.code.set(filename, script.createCachedData());
		const draft = `${file}-${process.pid}-${threadId}`;
		writeFileSync(draft, serialize({ paths: new Map([...kept.paths, ...paths]), code: kept.code }));
		renameSync(draft, file);
	}
	setTimeout(save, SAVE_AFTER_MS).unref();
}

exports.cacheModules = cacheModules;
