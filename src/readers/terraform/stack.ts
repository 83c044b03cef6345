import { at, type Json, recordOf, recordsOf, textOf } from "../json.ts";
import { type Module, Resource } from "./resource.ts";

const MODULE_STEP = /^module\.([^.[]+)(?:\[("(?:[^"\\]|\\.)*"|\d+)\])?\./;

/** The resources of a plan or a state, in their modules. */
export class Stack {
  readonly document: Json;
  readonly file: string;
  readonly root: Module;
  /** Those that a plan deletes or replaces, as they are now. */
  readonly destroyed: Resource[] = [];
  readonly #byType = new Map<string, Resource[]>();
  readonly #modules = new Map<string, Module>();
  readonly #configs = new Map<Json, Map<unknown, Json>>();

  constructor(document: Json, file: string) {
    this.document = document;
    this.file = file;
    const config = recordOf(at(document, "configuration", "root_module"));
    this.root = { address: "", config, call: {}, children: new Map(), blocks: new Map() };
    const changes = recordsOf(document.resource_changes).filter((entry) => !entry.deposed);
    for (const entry of changes) this.#addChange(entry);
    const changed = new Set(changes.map((entry) => entry.address));
    const state = at(this.isPlan ? document.prior_state : document, "values", "root_module");
    for (const entry of [...entriesOfState(state), ...entriesOfStateFile(document)]) {
      // A plan lists every resource among its changes, but not the data sources that it has already read.
      if (!changed.has(entry.address) && !entry.deposed_key) this.#add(this.#resourceOf(entry, entry.values));
    }
  }

  get isPlan(): boolean {
    return "planned_values" in this.document || "resource_changes" in this.document;
  }

  /** Kubernetes types go without their version: `kubernetes_config_map` finds `kubernetes_config_map_v1` too. */
  all(...types: readonly string[]): Resource[] {
    return types.flatMap((type) => this.#byType.get(type) ?? []);
  }

  get types(): string[] {
    return [...this.#byType.keys()];
  }

  #addChange(entry: Json): void {
    const change = recordOf(entry.change);
    const resource = this.#resourceOf(entry, change.after, change);
    if (resource.actions.includes("delete"))
      this.destroyed.push(this.#resourceOf(entry, change.before, { ...change, after_unknown: {} }));
    if (change.after) this.#add(resource);
  }

  #add(resource: Resource): void {
    append(this.#byType, resource.type, resource);
    append(resource.module.blocks, resource.block, resource);
  }

  #resourceOf(entry: Json, values: unknown, change?: Json): Resource {
    const address = textOf(entry.address) ?? "";
    const module = this.#moduleOf(address);
    const prefix = entry.mode === "data" ? "data." : "";
    const block = `${prefix}${entry.type}.${entry.name}`;
    return new Resource({
      address,
      type: `${prefix}${textOf(entry.type)?.replace(/^(kubernetes_.*?)_v\d(beta\d)?/, "$1")}`,
      block,
      key: entry.index as string | number | undefined,
      module,
      config: this.configOf(module.config, block),
      file: this.file,
      values,
      change,
      reason: textOf(entry.action_reason),
    });
  }

  /** A block in a module's configuration. */
  configOf(module: Json, block: string): Json | undefined {
    if (!this.#configs.has(module)) {
      this.#configs.set(module, new Map(recordsOf(module.resources).map((each) => [each.address, each])));
    }
    return this.#configs.get(module)?.get(block);
  }

  #moduleOf(resourceAddress: string): Module {
    let module = this.root;
    let rest = resourceAddress;
    for (let step = MODULE_STEP.exec(rest); step; step = MODULE_STEP.exec(rest)) {
      const [text, name = "", key] = step;
      rest = rest.slice(text.length);
      const address = resourceAddress.slice(0, -rest.length - 1);
      module = this.#modules.get(address) ?? this.#addModule(module, address, name, key);
    }
    return module;
  }

  #addModule(parent: Module, address: string, name: string, key: string | undefined): Module {
    const call = recordOf(at(parent.config, "module_calls", name));
    const module: Module = {
      address,
      parent,
      ...(key && { key: keyOf(key) }),
      config: recordOf(call.module),
      call,
      children: new Map(),
      blocks: new Map(),
    };
    this.#modules.set(address, module);
    append(parent.children, name, module);
    return module;
  }
}

/** Reads what stands between an address's brackets. */
export function keyOf(text: string): string | number {
  return text.startsWith('"') ? text.slice(1, -1).replaceAll(/\\(.)/g, "$1") : Number(text);
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Makes a function of the stack run once for each stack. */
export function once<T>(derive: (stack: Stack) => T): (stack: Stack) => T {
  const results = new WeakMap<Stack, T>();
  return (stack) => {
    if (!results.has(stack)) results.set(stack, derive(stack));
    return results.get(stack) as T;
  };
}

function entriesOfState(module: unknown): Json[] {
  return [...recordsOf(at(module, "resources")), ...recordsOf(at(module, "child_modules")).flatMap(entriesOfState)];
}

/** A state file as the backend holds it, rather than as `show -json` prints it. */
function entriesOfStateFile(document: Json): Json[] {
  return recordsOf(document.resources).flatMap((resource) =>
    recordsOf(resource.instances).map(({ index_key: index, attributes: values, deposed }) => {
      const block = [resource.module, resource.mode === "data" && "data", resource.type, resource.name].filter(Boolean);
      const address = block.join(".") + (index === undefined ? "" : `[${JSON.stringify(index)}]`);
      return { ...resource, address, index, values, deposed_key: deposed };
    }),
  );
}
