import { randomUUID } from "node:crypto";
import { isJsonObject } from "../../values/json.ts";
import { instanceAddress, State, type StateFile, type StoredInstance, type StoredResource } from "./state.ts";

// Each of these gives a new state, and stores nothing.

function edited(state: State, change: StateFile): State {
  const blank = { version: 4, terraform_version: "1.10.0", serial: 0, lineage: randomUUID() };
  return new State(JSON.stringify({ ...blank, ...state.file, ...change }));
}

function isManagedInRoot({ mode, module }: StoredResource): boolean {
  return mode === "managed" && !module;
}

function mapInstances(
  state: State,
  addresses: readonly string[],
  change: (instance: StoredInstance, address: string) => StoredInstance[],
): State {
  const resources = (state.file.resources ?? []).map((resource) => ({
    ...resource,
    instances: resource.instances.flatMap((one) => {
      const address = instanceAddress(`${resource.type}.${resource.name}`, one.index_key);
      return isManagedInRoot(resource) && !one.deposed && addresses.includes(address) ? change(one, address) : [one];
    }),
  }));
  return edited(state, { resources: resources.filter(({ instances }) => instances.length > 0) });
}

export function without(state: State, addresses: readonly string[]): State {
  return mapInstances(state, addresses, () => []);
}

export function withTaint(state: State, addresses: readonly string[], isTainted: boolean): State {
  return mapInstances(state, addresses, (instance) => [{ ...instance, status: isTainted ? "tainted" : undefined }]);
}

export function withDependencies(state: State, byAddress: ReadonlyMap<string, readonly string[]>): State {
  return mapInstances(state, [...byAddress.keys()], (one, address) => [
    { ...one, dependencies: byAddress.get(address) },
  ]);
}

/** An instance takes the place of one at the same address. */
export function withResources(state: State, added: readonly StoredResource[]): State {
  const addresses = added.flatMap(({ type, name, instances }) =>
    instances.map(({ index_key }) => instanceAddress(`${type}.${name}`, index_key)),
  );
  const resources = [...(without(state, addresses).file.resources ?? [])];
  for (const resource of added) {
    const at = resources.findIndex(
      (known) => isManagedInRoot(known) && known.type === resource.type && known.name === resource.name,
    );
    const known = resources[at];
    if (known) resources[at] = { ...known, instances: [...known.instances, ...resource.instances] };
    else resources.push(resource);
  }
  return edited(state, { resources });
}

export function withOutput(state: State, name: string, value: object): State {
  return edited(state, { outputs: { ...state.file.outputs, [name]: typed(value) } });
}

/** As a state holds an output, or an attribute that may be of any type. */
export function typed(given: object): { readonly value: unknown; readonly type: unknown } {
  const value: unknown = JSON.parse(JSON.stringify(given));
  return { value, type: typeOf(value) };
}

function typeOf(value: unknown): unknown {
  if (Array.isArray(value)) return ["tuple", value.map(typeOf)];
  if (isJsonObject(value))
    return ["object", Object.fromEntries(Object.entries(value).map(([key, field]) => [key, typeOf(field)]))];
  return value === null ? "dynamic" : typeof value === "boolean" ? "bool" : typeof value;
}

/** The next version of a stored state. The engine refuses to store it if another run has stored one meanwhile. */
export function asSuccessor(state: State, stored: State): State {
  const lineage = stored.lineage ?? state.lineage;
  return edited(state, { ...(lineage && { lineage }), serial: Math.max(state.serial, stored.serial) + 1 });
}
