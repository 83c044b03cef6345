import { CNI } from "../eks/addons.ts";
import type { InstallScope } from "../eks/controllers/installation.ts";
import type { ProxySettings } from "../eks/proxy.ts";
import { controllersOf, groupsOf, type WantedController } from "../spec/long-forms.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { type Install, MINUTES_TO_BE_HEALTHY } from "../values/install.ts";
import { hasNodeFor } from "./addon-choice.ts";
import type { Context } from "./context.ts";
import type { Identity } from "./identities.ts";
import { later } from "./later.ts";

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

export function designControllers(
  context: Context,
  identities: readonly Identity[],
  proxy: ProxySettings | undefined,
): DesignedController[] {
  const wanted = controllersOf(context.spec);
  const first = wanted.filter(({ installation }) => installation.goesFirst).map(({ installation }) => installation.key);
  return wanted.map((one) => {
    const { controller, installation, namespace } = one;
    const scope = scopeOf(context, one, identities, proxy);
    const installs = installsOf(context.spec, one, scope, installation.goesFirst ? [] : first);
    const handOver = installs.length === 0 ? installation.handOver?.(scope) : undefined;
    return { name: controller.name, namespace, installs, handOver, takesProxyMap: installation.takesProxyMap === true };
  });
}

function installsOf(
  spec: ClusterSpec,
  { controller, installation, namespace, settings }: WantedController,
  scope: InstallScope,
  after: readonly string[],
): Install[] {
  const { key } = installation;
  const [source, followUp] = [installation.source(scope), installation.followUp?.(scope)];
  if (!source) return [];
  const minutes = canRun(spec, settings) ? MINUTES_TO_BE_HEALTHY : 0;
  const shared = { namespace, origin: [key], minutes };
  const main = { ...shared, name: key, after, controller: controller.name, dns: installation.dns?.(scope), source };
  if (!followUp) return [main];
  const objects = { kind: "objects", objects: followUp.objects, own: true } as const;
  return [main, { ...shared, name: `${key}.${followUp.name}`, after: [key], source: objects }];
}

/** Tolerations of the user's own are trusted to fit. */
export function canRun(spec: ClusterSpec, { values = {} }: WantedController["settings"]): boolean {
  return hasNodeFor(spec) || JSON.stringify(values).includes('"tolerations"');
}

/** Of a VPC that the user brings, only the checks can tell. */
export function hasInternet(spec: ClusterSpec): boolean {
  const { nat, proxy } = spec.network ?? {};
  return nat !== "none" || proxy !== undefined || groupsOf(spec).some(([, { subnets }]) => subnets === "public");
}

function scopeOf(
  { spec, account, version }: Context,
  { settings, namespace, account: serviceAccount }: WantedController,
  identities: readonly Identity[],
  proxy: ProxySettings | undefined,
): InstallScope {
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
  };
}
