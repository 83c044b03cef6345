import { CNI } from "../eks/addons.ts";
import { type InstallScope, turnOf } from "../eks/controllers/installation.ts";
import type { ProxySettings } from "../eks/proxy.ts";
import { controllersOf, groupsOf, type WantedController } from "../spec/long-forms.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { type Install, MINUTES_TO_BE_HEALTHY } from "../values/install.ts";
import type { Compute } from "./compute/compute.ts";
import { computeOf } from "./compute/compute.ts";
import { karpenterObjects } from "./compute/karpenter.ts";
import type { Context } from "./context.ts";
import type { Identity } from "./identities.ts";
import { later } from "./later.ts";
import { canRun, isControllerOnFargate, roomForKarpenter } from "./room.ts";

export interface DesignedController {
  readonly name: string;
  readonly namespace: string;
  /** The controller itself, and then the objects of its own kinds. Empty if the user installs it. */
  readonly installs: readonly Install[];
  /** What the user must then know. */
  readonly handOver?: string;
  /** Whether its namespace needs the proxy's ConfigMap. */
  readonly takesProxyMap: boolean;
}

/** The other parts of a design, as far as a controller must know them. */
export interface Ground {
  readonly identities: readonly Identity[];
  readonly compute: readonly Compute[];
  readonly proxy: ProxySettings | undefined;
}

/** `first` are the installs that come before every controller. */
export function designControllers(context: Context, ground: Ground, first: readonly Install[]): DesignedController[] {
  const awaited = first.map(({ name }) => name);
  return controllersOf(context.spec)
    .toSorted((a, b) => turnOf(a.installation) - turnOf(b.installation))
    .map((one) => {
      const { controller, installation, namespace } = one;
      const scope = scopeOf(context, one, ground);
      const installs = installsOf(context.spec, one, scope, [...awaited]);
      if (installation.turn) awaited.push(...installs.map(({ name }) => name));
      const handOver = installs.length === 0 ? installation.handOver?.(scope) : undefined;
      return {
        name: controller.name,
        namespace,
        installs,
        handOver,
        takesProxyMap: installation.takesProxyMap === true,
      };
    });
}

function installsOf(
  spec: ClusterSpec,
  wanted: WantedController,
  scope: InstallScope,
  after: readonly string[],
): Install[] {
  const { controller, installation, namespace } = wanted;
  const { key } = installation;
  const [source, followUp] = [installation.source(scope), installation.followUp?.(scope)];
  if (!source) return [];
  const minutes = canRun(spec, wanted) ? MINUTES_TO_BE_HEALTHY : 0;
  const shared = { namespace, origin: [key], minutes };
  const main = { ...shared, name: key, after, controller: controller.name, dns: installation.dns?.(scope), source };
  if (!followUp) return [main];
  const objects = { kind: "objects", objects: followUp.objects, own: true } as const;
  return [main, { ...shared, name: `${key}.${followUp.name}`, after: [key], source: objects }];
}

/** Of a VPC that the user brings, only the checks can tell. */
export function hasInternet(spec: ClusterSpec): boolean {
  const { nat, proxy } = spec.network ?? {};
  return nat !== "none" || proxy !== undefined || groupsOf(spec).some(([, { subnets }]) => subnets === "public");
}

function scopeOf(
  { spec, account, version, ipFamily }: Context,
  wanted: WantedController,
  { identities, compute, proxy }: Ground,
): InstallScope {
  const { settings, namespace, account: serviceAccount } = wanted;
  const [karpenter] = wanted.installation.key === "karpenter" ? computeOf({ compute }, "karpenter") : [];
  return {
    settings,
    namespace,
    clusterName: spec.name,
    region: spec.region,
    account,
    vpcId: spec.network?.vpc ?? later("vpc_id"),
    kubernetes: version,
    hasInternet: hasInternet(spec),
    hasVpcAddresses: spec.addons?.[CNI] !== false,
    hasRole: identities.some((one) => `${one.namespace}/${one.name}` === serviceAccount),
    proxy,
    mirror: spec.imageMirror,
    isIpv6: ipFamily === "ipv6",
    onFargate: isControllerOnFargate(spec, wanted),
    karpenter: karpenter && {
      queue: karpenter.queue,
      pools: karpenterObjects(karpenter),
      hasRoomForTwo: roomForKarpenter(spec, wanted) >= 2,
      followsZonalShift: spec.controlPlane?.zonalShift === true,
    },
  };
}
