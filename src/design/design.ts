import type { Tags } from "../eks/tags.ts";
import type { Lock } from "../spec/lock.ts";
import { moduleOf } from "../spec/long-forms.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import type { Backend } from "../values/backend.ts";
import type { JsonObject } from "../values/json.ts";
import type { WantedState } from "../values/wanted-state.ts";
import { designAccess } from "./access.ts";
import { chooseAddons } from "./addon-choice.ts";
import { designAddons } from "./addons.ts";
import { designBackend } from "./backend.ts";
import type { Capability } from "./capabilities.ts";
import { designCapabilities } from "./capabilities.ts";
import { autoModeInstalls } from "./compute/auto-mode.ts";
import { computeOf, designCompute, nodeRolesOf, placesOf } from "./compute/compute.ts";
import { type Context, contextOf } from "./context.ts";
import { type ControlPlane, designControlPlane } from "./control-plane.ts";
import { designControllers } from "./controllers.ts";
import { designIdentities, type Identity } from "./identities.ts";
import { designInstalls } from "./installs.ts";
import { designGate, designKubernetes, type Parts } from "./kubernetes.ts";
import { later } from "./later.ts";
import { designNetwork, type Network } from "./network.ts";
import type { NodeGroup } from "./nodes.ts";
import { designOutputs, type Outputs, usesOutput } from "./outputs.ts";
import { designProxy } from "./proxy.ts";
import type { NewRole, Role } from "./roles.ts";
import { hasNodeFor, hasPoolFor } from "./room.ts";
import { designStorage } from "./storage.ts";

export type { Backend };

/** On all that Hawser makes in AWS. By it, something that an interrupted run made is told from a stranger's. */
export const CLUSTER_TAG = "hawser:cluster";

/** Every decision about one cluster. Its texts may hold placeholders, whose kinds `later.ts` lists. */
export interface Design extends Parts {
  readonly name: string;
  readonly region: string;
  readonly partition: string;
  /** The only account whose credentials are taken, if the spec names one. */
  readonly account?: string;
  readonly version: string;
  readonly tags: Tags;
  readonly ignoreTags?: readonly string[];
  /** Something else made the cluster, and it is this spec's now. */
  readonly isImported?: boolean;
  /** By their places in the spec, the releases that the import found, and that are taken as they run. */
  readonly takes?: readonly string[];
  readonly backend?: Backend;
  readonly network: Network;
  readonly ipFamily: "ipv4" | "ipv6";
  readonly capabilities: readonly Capability[];
  /** The settings that the root spells out, also at their defaults. */
  readonly spelt: readonly string[];
  /** Absent where something else made the cluster. */
  readonly controlPlane?: ControlPlane;
  /** Absent where no identity uses IRSA. */
  readonly oidcProvider?: "create" | "reuse";
  /** Add-ons that wait for a node that can run them. */
  readonly putOff: readonly string[];
  /** Those of them that a pool can run, which comes later in an apply than they would. */
  readonly awaitingPools: readonly string[];
  /** Whether pods with no toleration have some place to run. */
  readonly hasGeneralNodes: boolean;
  readonly outputs: Outputs;
  /** The user's own Terraform. A variable that is to get one of the root's outputs holds `fromOutput` of its own name. */
  readonly module?: { readonly source: string; readonly variables: JsonObject };
  readonly mirror?: string;
  readonly kubernetes: WantedState;
  readonly gate?: WantedState;
}

export function design(spec: ClusterSpec, lock: Lock = {}): Design {
  const context = contextOf(spec, lock);
  const wantedAddons = chooseAddons(context);
  const identities = designIdentities(context, wantedAddons);
  const network = designNetwork(context, identities);
  const proxy = designProxy(context, network);
  const compute = designCompute(context, network, proxy);
  const ofAutoMode = computeOf({ compute }, "auto-mode").flatMap(autoModeInstalls);
  const putOff = wantedAddons.filter((addon) => addon.putOff).map(({ name }) => name);
  const controllers = designControllers(context, { identities, compute, proxy }, ofAutoMode);
  const outputs = designOutputs(context, network, identities);
  const parts: Parts = {
    // Several specs may add to one existing cluster, and only its state tells each apart.
    owner: spec.existing ? later("owner") : "cluster",
    access: designAccess(context, compute),
    compute,
    groups: computeOf({ compute }, "managed", "self-managed"),
    addons: designAddons(context, wantedAddons, identities, proxy),
    identities,
    storage: designStorage(context, compute.flatMap(placesOf), putOff),
    controllers,
    installs: designInstalls(context, [...ofAutoMode, ...controllers.flatMap(({ installs }) => installs)], outputs),
    proxy,
  };
  return {
    ...parts,
    name: spec.name,
    region: spec.region,
    partition: context.partition,
    account: spec.account,
    version: context.version,
    tags: { ...spec.tags, [CLUSTER_TAG]: spec.name },
    ignoreTags: spec.ignoreTags,
    isImported: spec.imported,
    takes: lock.importing?.takes,
    backend: designBackend(spec),
    network,
    ipFamily: context.ipFamily,
    capabilities: designCapabilities(context),
    spelt: context.spelt,
    controlPlane: spec.existing ? undefined : designControlPlane(context),
    oidcProvider: oidcProviderFor(context, identities),
    putOff,
    hasGeneralNodes: hasNodeFor(spec) || hasPoolFor(spec) || compute.some(({ kind }) => kind === "fargate"),
    awaitingPools: putOff.filter((name) => hasPoolFor(spec, name)),
    outputs,
    module: moduleOf(spec),
    mirror: spec.imageMirror,
    kubernetes: { ...designKubernetes(parts), ...takeOverOf(context) },
    gate: designGate(parts),
  };
}

/** The same design with other figures for its groups, which keep their names. */
export function withGroups(design: Design, groups: readonly NodeGroup[]): Design {
  const others = design.compute.filter(({ kind }) => kind !== "managed" && kind !== "self-managed");
  return { ...design, groups, compute: [...groups, ...others] };
}

export function rolesOf({ controlPlane, compute, identities, capabilities }: Design): Role[] {
  return [...(controlPlane ? [controlPlane] : []), ...compute.flatMap(nodeRolesOf), ...identities, ...capabilities].map(
    ({ role }) => role,
  );
}

export function newRolesOf(design: Design): NewRole[] {
  return rolesOf(design).filter((role) => !role.brought);
}

/** An existing cluster that has not been read is taken to have its provider, as most do. */
function oidcProviderFor({ spec, lock }: Context, identities: readonly Identity[]): Design["oidcProvider"] {
  const isNamed = usesOutput(spec, "oidcProviderArn") || usesOutput(spec, "oidc_provider_arn");
  if (!identities.some(({ via }) => via === "irsa") && !isNamed) return undefined;
  const hasOne = spec.existing ? lock.existing?.hasOidcProvider : spec.imported ? lock.hasOidcProvider : false;
  return hasOne === false ? "create" : "reuse";
}

function takeOverOf({ spec, lock: { importing } }: Context): Pick<WantedState, "takesOver"> {
  const classes = Object.keys(spec.storage ?? {}).filter((name) => importing?.takes.includes(`storage.${name}`));
  return importing ? { takesOver: { classes } } : {};
}
