import type { Controller } from "../../eks/controllers/controller.ts";
import type { ControllerName } from "../../eks/controllers/index.ts";
import { CONTROLLERS } from "../../eks/controllers/index.ts";
import { minorOf } from "../../eks/versions.ts";
import {
  type Addon,
  type Environment,
  type Fact,
  isComplete,
  isKnown,
  isPending,
  itemsOf,
  known,
  pending,
  type Tags,
  type Unknown,
  unreadIn,
  type Workload,
} from "../../facts/index.ts";
import { isJsonObject } from "../../values/json.ts";
import { type CheckContext, derived } from "../context.ts";
import { gapIn, labelOf, lacking, type Subject, subjectOf } from "../rule.ts";
import { groupBy } from "./subjects.ts";

export type ComponentKind = ControllerName;

type Known = Controller<ControllerName>;

/** A system program whose needs are known, whether an add-on, a chart or a manifest installs it. */
export interface Component {
  readonly kind: ComponentKind;
  readonly subject: Subject;
  readonly addon: Addon | undefined;
  readonly workload: Workload | undefined;
  readonly namespace: string;
  readonly serviceAccount: Fact<string>;
  readonly onEveryNode: boolean;
  readonly calls: readonly string[];
  /** With what patches and ConfigMaps add. */
  readonly env: Fact<Tags>;
}

export const componentsOf = derived((context): Component[] =>
  CONTROLLERS.flatMap((controller) => {
    const kind = controller.name;
    const { addons, workloads, cluster } = context.facts;
    const addon = itemsOf(addons).find(({ name }) => name === controller.addon?.name);
    const found = itemsOf(workloads).filter((workload) => runs(workload, controller));
    // Another CNI's instructions leave aws-node in place, with a selector that no node meets.
    if (kind === "vpc-cni" && found[0]?.parked && hasOtherCni(context)) return [];
    if (found.length > 0) return found.map((workload) => componentOf(context, controller, addon, workload));
    const isDefault = cluster?.defaultAddons === true && cluster.stage === "planned" && !hasOtherCni(context);
    // An add-on that gets no role unasked has a rule of its own until its workload is seen.
    const isInstalled =
      (addon && !controller.addon?.needs) || (isDefault && (kind === "vpc-cni" || kind === "kube-proxy"));
    return isInstalled ? [componentOf(context, controller, addon, undefined)] : [];
  }),
);

export function findComponent(context: CheckContext, kind: ComponentKind): Component | undefined {
  return componentsOf(context).find((component) => component.kind === kind);
}

export function karpenterOf(context: CheckContext): Component | undefined {
  return findComponent(context, "karpenter");
}

/** Why a component that the facts do not show may be installed all the same. */
export function installGap({ facts: { addons, workloads } }: CheckContext): Unknown | undefined {
  if (!isComplete(addons)) return gapIn(addons, "every add-on");
  return isComplete(workloads) ? undefined : gapIn(workloads, "all that runs in the cluster");
}

/** The last part of each image's name, without its tag, and the chart's name. `controller` says nothing without its folder. */
export function programsOf(workload: Workload): string[] {
  const images = (known(workload.images) ?? []).map((image) =>
    image.replace(/^.*\/(?!controller\b(?!-))/, "").replace(/[:@][^/]*$/, ""),
  );
  return workload.chart ? [workload.chart, ...images] : images;
}

export function autoscalerMinor(workload: Workload | undefined): number | undefined {
  const tags = known(workload?.images)?.map((image) => /cluster-autoscaler[^:/]*:([^@]+)/.exec(image)?.[1]);
  return minorOf(tags?.find(isKnown));
}

export const otherCnis = derived((context): Workload[] =>
  itemsOf(context.facts.workloads).filter((workload) =>
    [workload.name, ...programsOf(workload)].some((name) =>
      /cilium|calico|tigera|flannel|weave-net|antrea|kube-ovn/.test(name),
    ),
  ),
);

function hasOtherCni(context: CheckContext): boolean {
  return otherCnis(context).length > 0;
}

function runs(workload: Workload, { workload: { name, program, helpers, onEveryNode } }: Known): boolean {
  // A CSI driver's DaemonSet has the image of its controller, but makes none of its calls.
  if ((workload.kind === "DaemonSet") !== (onEveryNode === true) || helpers?.test(workload.name)) return false;
  return workload.name === name || programsOf(workload).some((one) => program.test(one));
}

function componentOf(
  context: CheckContext,
  { name: kind, workload: usual, addon: traits, services }: Known,
  addon: Addon | undefined,
  workload: Workload | undefined,
): Component {
  const onEveryNode = usual.onEveryNode === true;
  const namespace = workload?.namespace ?? usual.namespace;
  const named = {
    kind: onEveryNode ? "DaemonSet" : "Deployment",
    name: `${namespace}/${workload?.name ?? usual.name}`,
  };
  const id = labelOf(named);
  const ofAddon = traits?.serviceAccount?.split("/")[1] ?? usual.name;
  const place = workload ?? patchesOf(context).get(id)?.[0] ?? addon ?? {};
  return {
    kind,
    subject: subjectOf(place, named.kind, named.name),
    addon,
    workload,
    namespace,
    serviceAccount: workload ? workload.serviceAccount : ofAddon,
    onEveryNode,
    calls: services,
    env: environmentOf(context, id, namespace, workload, addon),
  };
}

const patchesOf = derived((context) =>
  groupBy(itemsOf(context.facts.workloadPatches), ({ kind, namespace, name }) => `${kind} ${namespace}/${name}`),
);

function environmentOf(
  context: CheckContext,
  id: string,
  namespace: string,
  workload?: Workload,
  addon?: Addon,
): Fact<Tags> {
  const { workloads, workloadPatches, proxyConfigMaps } = context.facts;
  const layers: Environment[] = [
    workload ?? { env: configuredEnvironment(addon) },
    ...(patchesOf(context).get(id) ?? []),
  ];
  if (workload && addon && addon.stage === "planned") layers.push({ env: configuredEnvironment(addon) });
  const variables: Record<string, string> = {};
  const patchGap = isComplete(workloadPatches) ? undefined : gapIn(workloadPatches, "what changes the add-ons' pods");
  let doubt = workload ? undefined : (unreadIn(workloads) ?? patchGap);
  for (const { env, envFrom = [] } of layers) {
    for (const name of envFrom) {
      const map = context.find(proxyConfigMaps, `ConfigMap ${namespace}/${name}`);
      if (map) Object.assign(variables, map.env);
      else if (!isComplete(proxyConfigMaps) || isPending(name))
        doubt ??= lacking(unreadIn(proxyConfigMaps), `the variables of ${id}`);
    }
    if (isKnown(env)) Object.assign(variables, env);
    else if (envFrom.length === 0) doubt ??= lacking(env, `the variables of ${id}`);
  }
  return hasProxy(variables) ? variables : (doubt ?? variables);
}

/** The CNI takes variables in its configuration, and the EBS driver takes a proxy. */
function configuredEnvironment(addon: Addon | undefined): Fact<Tags> {
  if (addon && !isKnown(addon.configuration)) return lacking(addon.configuration, `the configuration of ${addon.name}`);
  const section = (name: string): Tags => {
    const value = known(addon?.configuration)?.[name];
    return isJsonObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, text]) => [key, String(text)]))
      : {};
  };
  const { http_proxy, no_proxy = "" } = section("proxy");
  return {
    ...section("env"),
    ...(http_proxy && { HTTPS_PROXY: pending("proxy"), NO_PROXY: no_proxy }),
  };
}

export function hasProxy(env: Tags): boolean {
  return Object.entries(env).some(([name, value]) => /^https?_proxy$/i.test(name) && value !== "");
}

/** The values of a flag, given as `--name=value` or as `--name value`. */
export function flagValues(args: readonly string[], name: string): string[] {
  const words = args.flatMap((arg) => arg.split(/\s+/));
  return words.flatMap((word, index) => {
    if (word === name) return words[index + 1] ?? [];
    return word.startsWith(`${name}=`) ? word.slice(name.length + 1) : [];
  });
}
