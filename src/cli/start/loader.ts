// Most of a quick command's time is compiling. Node 20 has no cache for that, and the one of later versions is slower.
import type { Script } from "node:vm";
import { type Compiled, readCode, writeCode } from "./code-cache.ts";

// An `import` of one of Node's modules loads all that the module would otherwise load on demand.
const { isAscii } = process.getBuiltinModule("node:buffer");
const { readFileSync } = process.getBuiltinModule("node:fs");
const { createRequire, Module } = process.getBuiltinModule("node:module");
const { basename, dirname, join } = process.getBuiltinModule("node:path");
const vm = process.getBuiltinModule("node:vm");

/** Only Node's own loader can give a script a working `import()`. */
const IMPORTS = /(?<![.#\w`])import\(/;
/** Libraries require these as they load, and the quick commands seldom call them. */
const SELDOM_CALLED = /^node:(child_process|crypto)$/;

/** Runs CommonJS chunks of one folder with the code that V8 compiled for them in earlier runs. */
export class Loader {
  readonly #folder: string;
  readonly #cache: string;
  readonly #ordinary: NodeJS.Require;
  readonly #require: NodeJS.Require;
  readonly #scripts: Array<{ file: string; source: Buffer; script: Script }> = [];
  #hasCompiled = false;

  constructor(entry: string, cache: string) {
    this.#folder = dirname(entry);
    this.#cache = cache;
    this.#ordinary = createRequire(entry);
    this.#require = Object.assign((id: string) => this.require(id), this.#ordinary);
  }

  require(id: string): unknown {
    if (SELDOM_CALLED.test(id)) return onFirstUse(() => this.#ordinary(id));
    if (id !== `./${basename(id)}`) return this.#ordinary(id);
    const file = join(this.#folder, id);
    // Node's registry is shared, so a spec that imports the library meets the same classes.
    const registry = this.#ordinary.cache;
    if (registry[file]) return registry[file].exports;
    const script = this.#compile(file);
    if (!script) return this.#ordinary(id);
    const module = Object.assign(new Module(file), { filename: file, loaded: true });
    registry[file] = module;
    script.runInThisContext()(module.exports, this.#require, module, file, this.#folder);
    return module.exports;
  }

  /** A chunk that the cache lacked means a new kind of work, for which the others have compiled more functions too. */
  save(): void {
    const compiled = (): Compiled[] =>
      this.#scripts.map(({ script, ...chunk }) => ({ ...chunk, code: script.createCachedData() }));
    if (this.#hasCompiled) writeCode(this.#cache, compiled);
  }

  #compile(file: string): Script | undefined {
    const source = readFileSync(file);
    const cachedData = readCode(this.#cache, file, source);
    const text = source.toString(isAscii(source) ? "latin1" : "utf8");
    if (!cachedData && IMPORTS.test(text)) return undefined;
    const wrapped = `(function (exports, require, module, __filename, __dirname) {${text}\n})`;
    const script = new vm.Script(wrapped, { filename: file, cachedData });
    this.#scripts.push({ file, source, script });
    this.#hasCompiled ||= !cachedData || script.cachedDataRejected === true;
    return script;
  }
}

/** Stands for a module, which `load` gives each time that it is looked at. */
function onFirstUse(load: () => object): object {
  return new Proxy(
    {},
    {
      get: (_, name) => Reflect.get(load(), name),
      has: (_, name) => name in load(),
      ownKeys: () => Reflect.ownKeys(load()),
      getOwnPropertyDescriptor: (_, name) => {
        const descriptor = Reflect.getOwnPropertyDescriptor(load(), name);
        return descriptor && { ...descriptor, configurable: true };
      },
    },
  );
}
