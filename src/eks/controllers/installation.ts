import type { DnsOwner, InstallSource } from "../../values/install.ts";
import type { JsonObject } from "../../values/json.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { AutoscalerFlags } from "../autoscaler.ts";
import type { Reach } from "../presets/reach.ts";
import type { ProxySettings } from "../proxy.ts";

export type ControllerKey =
  "autoscaler" | "karpenter" | "loadBalancer" | "externalDns" | "certManager" | "externalSecrets" | "metricsServer";

/** What a user may say of a controller. Each reads only some of it. */
export interface ControllerSettings extends Reach {
  readonly chart?: string;
  readonly repository?: string;
  readonly version?: string;
  readonly values?: JsonObject;
  readonly email?: string;
  readonly server?: string;
  readonly namespaces?: readonly string[];
  readonly namespace?: string;
  readonly install?: boolean;
  readonly image?: string;
  readonly flags?: AutoscalerFlags;
}

/** The cluster that a controller goes into. Any of these texts may be a placeholder. */
export interface InstallScope {
  readonly settings: ControllerSettings;
  readonly namespace: string;
  readonly clusterName: string;
  readonly region: string;
  readonly account: string;
  readonly vpcId: string;
  readonly kubernetes: string;
  /** False where pods reach only what has a VPC endpoint. */
  readonly hasInternet: boolean;
  /** False where another CNI gives pods addresses that the VPC cannot reach. */
  readonly hasVpcAddresses: boolean;
  /** Whether it has an identity, which brings its ServiceAccount. */
  readonly hasRole: boolean;
  readonly proxy?: ProxySettings;
  readonly mirror?: string;
  readonly isIpv6: boolean;
  /** Whether a Fargate profile takes its pods. */
  readonly onFargate: boolean;
  readonly karpenter?: KarpenterScope;
}

export interface KarpenterScope {
  readonly queue: string;
  /** Each NodePool and its class. */
  readonly pools: readonly KubeObject[];
  /** Whether two nodes that are not its own can run it. */
  readonly hasRoomForTwo: boolean;
  readonly followsZonalShift: boolean;
}

/** Objects that stop working without the controller. Those of the kinds that its CRDs define need no mention. */
export interface Served {
  readonly apiVersion: string;
  readonly kind: string;
  when(object: KubeObject, dns: DnsOwner | undefined): boolean;
}

export interface Installation {
  readonly key: ControllerKey;
  /** Its chart, if it is installed by one. */
  readonly upstream?: {
    readonly name: string;
    readonly repository: string;
    /** A second chart there, of the same version, for whoever must upgrade its CRDs with Helm alone. */
    readonly crds?: { readonly name: string; readonly values: JsonObject };
  };
  /** Undefined if the user installs it. */
  source(scope: InstallScope): InstallSource | undefined;
  /** What the user must then know to do so. */
  handOver?(scope: InstallScope): string | undefined;
  /** Objects of its own kinds, which can be made only once it runs. */
  followUp?(scope: InstallScope): { readonly name: string; readonly objects: readonly KubeObject[] } | undefined;
  /** @default whenever it has a preset */
  needsRole?(settings: ControllerSettings): boolean;
  /** The services that it cannot do without, and that no VPC endpoint of its region reaches. */
  needsInternet?(settings: ControllerSettings): string | undefined;
  /**
   * Why the other controllers wait for it. `nodes`: they may need its nodes to run on. `webhooks`, which comes second:
   * while it starts, it refuses every new Service.
   */
  readonly turn?: "nodes" | "webhooks";
  /** Its pods read the proxy's settings from a ConfigMap in their namespace. */
  readonly takesProxyMap?: true;
  dns?(scope: InstallScope): DnsOwner | undefined;
  readonly serves?: readonly Served[];
  /** Matches the finalizers that it puts on objects. */
  readonly finalizers?: RegExp;
  /** Matches a label of the objects that it makes for others, and deletes with them. */
  readonly ownLabel?: RegExp;
}

/** A controller waits for those with a lower one. */
export function turnOf({ turn }: Installation): number {
  return ["nodes", "webhooks", undefined].indexOf(turn);
}

export function hasFinalizer({ metadata }: { readonly metadata: object }, pattern: RegExp): boolean {
  return (metadata as { finalizers?: readonly string[] }).finalizers?.some((one) => pattern.test(one)) ?? false;
}
