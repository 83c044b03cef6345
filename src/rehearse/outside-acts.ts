import { at, recordsOf } from "../readers/json.ts";
import { type Block, nestedName, type Place } from "../readers/terraform/source/blocks.ts";
import type { Expression } from "../readers/terraform/source/expression.ts";
import { HawserError } from "../values/failure.ts";
import { isClusterHost } from "./cluster-host.ts";
import { blocksOf, type Configuration, literalAt } from "./configuration.ts";

/** Something in a root that would act outside the sandbox. */
export interface OutsideAct {
  /** What `--allow` takes for it. */
  readonly name: string;
  readonly what: string;
  readonly place: Place;
}

const OF_KUBERNETES = /^(hashicorp\/(kubernetes|helm)|(gavinbunney|alekc)\/kubectl)$/;
/** These call AWS, or only compute. */
const CONTAINED = /^(hashicorp\/(aws|cloudinit|null|random|template|time|tls)|builtin\/terraform)$/;
const RESOURCES = ["resource", "data", "ephemeral", "action"];

export function outsideActs(modules: readonly Configuration[]): OutsideAct[] {
  const acts = modules.flatMap((module) => [...ofProviders(module), ...module.blocks.flatMap(ofBlock)]);
  return [...new Map(acts.map((act) => [JSON.stringify(act), act])).values()];
}

function requirementsOf(module: Configuration): Block[] {
  return blocksOf(module, "terraform").flatMap(({ blocks }) =>
    blocks.filter(({ type }) => type === "required_providers"),
  );
}

/** The providers that a name may mean in a module, each as `namespace/type` if it is from a public registry. */
export function providersNamed(module: Configuration, name: string): string[] {
  const sources = requirementsOf(module).flatMap((block) => fieldOf(block.attribute(name), "source") ?? []);
  if (sources.length === 0) return [name === "terraform" ? "builtin/terraform" : `hashicorp/${name}`];
  return sources.map((source) => {
    const address = source.kind === "literal" ? String(source.value).toLowerCase() : `unknown/${name}`;
    return address
      .replace(/^(registry\.(terraform\.io|opentofu\.org)|terraform\.io)\//, "")
      .replace(/^[^/]*$/, "hashicorp/$&");
  });
}

function fieldOf(object: Expression | undefined, name: string): Expression | undefined {
  return object?.kind === "object"
    ? object.entries.find(([key]) => key.kind === "literal" && key.value === name)?.[1]
    : undefined;
}

function providerNameOf(resource: Block): string {
  let chosen = resource.attribute("provider");
  while (chosen?.kind === "steps") chosen = chosen.from;
  if (chosen?.kind === "name") return chosen.name;
  return (literalAt(resource, "provider") ?? resource.labels[0] ?? "").replace(chosen ? /\..*/ : /_.*/, "");
}

/** A `check` block may hold a data source. */
function resourcesIn(block: Block): Block[] {
  return (block.type === "check" ? block.blocks : [block]).filter(({ type }) => RESOURCES.includes(type));
}

function ofProviders(module: Configuration): OutsideAct[] {
  const configured = blocksOf(module, "provider");
  const uses = new Map<string, Place>([
    ...requirementsOf(module).flatMap(({ names, place }) => names.map((name) => [name, place] as const)),
    ...configured.map(({ labels, place }) => [labels[0] ?? "", place] as const),
    ...module.blocks.flatMap(resourcesIn).map((block) => [providerNameOf(block), block.place] as const),
  ]);
  const foreign = [...uses].flatMap(([name, place]) =>
    providersNamed(module, name)
      .filter((address) => !CONTAINED.test(address) && !OF_KUBERNETES.test(address))
      .map((address) => ({ name: address.replace(/.*\//, ""), what: `the provider ${address}`, place })),
  );
  const ofClusters = configured.filter(({ labels }) =>
    providersNamed(module, labels[0] ?? "").some((address) => OF_KUBERNETES.test(address)),
  );
  return [...foreign, ...ofClusters.flatMap((provider) => ofConnection(provider, module))];
}

/** The settings of a name at any depth. Version 3 of the helm provider has objects where version 2 has blocks. */
function settingsIn(block: Block, name: string): Expression[] {
  const inObject = (value: Expression | undefined): Expression[] =>
    value?.kind === "object"
      ? [fieldOf(value, name) ?? [], ...value.entries.map(([, inner]) => inObject(inner))].flat()
      : [];
  return [
    block.attribute(name) ?? [],
    ...block.names.map((each) => inObject(block.attribute(each))),
    ...block.blocks.map((inner) => settingsIn(inner, name)),
  ].flat();
}

function ofConnection(provider: Block, module: Configuration): OutsideAct[] {
  const {
    labels: [name = ""],
    place,
  } = provider;
  const isGiven = (setting: string): boolean => settingsIn(provider, setting).length > 0;
  const isHidden = ["kubernetes", "exec"].some((setting) =>
    settingsIn(provider, setting).some(({ kind }) => kind !== "object"),
  );
  const isElsewhere =
    isHidden ||
    ["config_path", "config_paths", "proxy_url"].some(isGiven) ||
    !settingsIn(provider, "host").every((host) => isClusterHost(host, module));
  const runsOther = settingsIn(provider, "command").some(
    (command) => command.kind !== "literal" || command.value !== "aws",
  );
  return [
    ...(isElsewhere
      ? [{ name, what: `the provider ${name}, which may reach a cluster other than the root's own`, place }]
      : []),
    ...(runsOther ? [{ name: "exec", what: `a login command other than aws, in the provider ${name}`, place }] : []),
  ];
}

function ofBlock(block: Block): OutsideAct[] {
  const remote = resourcesIn(block).filter(({ labels }) => labels[0] === "terraform_remote_state");
  const provisioners = ["resource", "removed"].includes(block.type)
    ? block.blocks.filter((inner) => nestedName(inner) === "provisioner")
    : [];
  return [
    ...remote.map(({ place }) => ({ name: "terraform_remote_state", what: "a read of another root's state", place })),
    ...provisioners.map(({ labels: [name = ""], place }) => ({ name, what: `the provisioner ${name}`, place })),
  ];
}

/** Modules declare it for every release and seldom use it, so only the plan tells. */
export function requireNoPostRenderer(plan: unknown): void {
  const found = recordsOf(at(plan, "resource_changes")).find(({ type, change }) => {
    const given = [at(change, "after", "postrender"), at(change, "after_unknown", "postrender")];
    return type === "helm_release" && given.flat().some(Boolean);
  });
  if (found)
    throw new HawserError(
      "input",
      `${found.address} runs a program on this machine. If you want that, pass --allow postrender.`,
    );
}
