import { NODE_SERVICES } from "../../eks/endpoints.ts";
import {
  isComplete,
  isKnown,
  itemsOf,
  known,
  type NodeProxy,
  type NodeService,
  type ProxyConfigMap,
  Unknown,
  unreadIn,
} from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { type Binding, identityOf } from "../derive/bindings.ts";
import { type Component, componentsOf, hasProxy } from "../derive/components.ts";
import type { Compute } from "../derive/compute.ts";
import { computeSubject, INSTANCES, instancesOf } from "../derive/compute.ts";
import { reachesDirectly } from "../derive/egress.ts";
import { hasRights } from "../derive/needs.ts";
import { judgeMetadata, judgeNoProxy } from "../derive/no-proxy.ts";
import { hostsOf } from "../derive/placement.ts";
import { objectSubject } from "../derive/subjects.ts";
import {
  error,
  gapIn,
  labelOf,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  undecided,
  type Verdict,
  warning,
  worstOf,
} from "../rule.ts";

export const proxyIncomplete: Rule = {
  id: "proxy-incomplete",
  summary: "The proxy does not reach everything that needs it, or NO_PROXY lacks an entry",
  symptom: "Nodes or add-ons hang, with no error.",
  cause:
    "nodeadm, containerd, the kubelet and each system pod need the proxy set for themselves: pods inherit nothing from the node. NO_PROXY must exempt instance metadata and the service range, and should exempt the VPC and a private API host.",
  fix: "On AL2023, set the variables in NodeConfig's spec.instance.environment.default. Give them to aws-node and the controllers too, before the nodes are awaited.",
  delays: "anything",
  judges: [...INSTANCES, "proxyConfigMaps", "addons", "workloads"],
  hides: ["addon-cannot-schedule"],
  *check(context) {
    const groups = instancesOf(context);
    const proxied = groups.filter((group) => usesProxy(context, group));
    for (const group of proxied) yield judgeGroup(context, group, known(group.userData)?.proxy as NodeProxy);
    for (const group of groups) {
      const gap = unreadIn(group.userData);
      if (gap) yield undecided(computeSubject(group), gap);
    }
    const maps = itemsOf(context.facts.proxyConfigMaps).filter(({ env }) => hasProxy(env));
    const ofMaps = maps.map((map) => judgeConfigMap(context, map));
    yield* ofMaps;
    const isUnused = ofMaps.some(({ outcome }) => outcome === "error");
    for (const component of componentsOf(context)) {
      const { env } = component;
      const hosts = hostsOf(context, component).filter((host) => proxied.some((one) => one === host));
      if (isKnown(env) && hasProxy(env)) yield judgeExemptions(context, component, env.NO_PROXY ?? env.no_proxy ?? "");
      else if (hosts.length > 0 && !isUnused && (isSureToCall(component) || hasOwnRole(context, component)))
        yield judgeUnproxied(context, component, hosts);
    }
  },
};

function isSureToCall(component: Component): boolean {
  return component.onEveryNode || hasRights(component);
}

/** cert-manager and External Secrets call AWS only for an issuer or a store. A role of their own shows that one is meant. */
function hasOwnRole(context: CheckContext, component: Component): boolean {
  return boundVia(context, component) !== undefined;
}

function boundVia(context: CheckContext, component: Component): Binding["via"] | undefined {
  const identity = identityOf(context, component);
  return typeof identity === "object" && "via" in identity ? identity.via : undefined;
}

/** A script that only sets a proxy for its own downloads, on nodes that have a way out, does not count. */
function usesProxy(context: CheckContext, group: Compute): boolean {
  const proxy = known(group.userData)?.proxy;
  if (!proxy) return false;
  return known(proxy.services)?.length !== 0 || reachesDirectly(context, group, NODE_SERVICES) !== true;
}

/** The AWS services that each calls. The kubelet calls ECR through its credential provider. */
const CALLS: Readonly<Record<NodeService, readonly string[]>> = {
  nodeadm: ["ec2"],
  containerd: ["ecr.dkr", "s3"],
  kubelet: ["ecr.api"],
};

function judgeGroup(context: CheckContext, group: Compute, { services, noProxy, byScript }: NodeProxy): Verdict {
  const subject = computeSubject(group);
  if (!isKnown(services) || !isKnown(noProxy))
    return undecided(subject, lacking(services, "all of the nodes' proxy settings"));
  if (group.type === "auto-mode") return judgeMetadata(subject, noProxy);
  const data = known(group.userData);
  const hasNodeadm = group.image?.family === "al2023" || data?.bootstraps.some(({ method }) => method === "nodeadm");
  const wanted: NodeService[] = [...(hasNodeadm ? (["nodeadm"] as const) : []), "containerd", "kubelet"];
  const unset = wanted.filter((service) => !services.includes(service));
  const ways = unset.map((service) => reachesDirectly(context, group, CALLS[service]));
  const stranded = unset.filter((_, index) => ways[index] !== true && !unreadIn(ways[index]));
  const verdicts = [
    judgeNoProxy(context, subject, noProxy, { apiHost: data?.format !== "toml" }),
    passedIfRead(subject, ...ways),
  ];
  if (stranded.length > 0) {
    verdicts.unshift(
      error(
        subject,
        `Its proxy is not set for ${inWords(stranded)}.`,
        hasNodeadm ? IN_NODE_CONFIG : `Give ${inWords(stranded)} the variables in a systemd drop-in.`,
      ),
    );
  }
  if (byScript && hasNodeadm && reachesDirectly(context, group, CALLS.nodeadm) !== true) {
    verdicts.push(
      warning(subject, "A boot script sets its proxy, but nodeadm calls EC2 before any script runs.", IN_NODE_CONFIG),
    );
  }
  return worstOf(subject, verdicts);
}

const IN_NODE_CONFIG = "Set the variables in NodeConfig, under spec.instance.environment.default.";

function judgeExemptions(context: CheckContext, component: Component, noProxy: string): Verdict {
  const podIdentity = boundVia(context, component) === "pod-identity";
  const needs = { apiHost: component.kind === "kube-proxy", podIdentity };
  const { subject } = component;
  return worstOf(subject, [
    judgeNoProxy(context, subject, noProxy.split(/[\s,]+/), needs),
    passedIfRead(subject, context.facts.podIdentities),
  ]);
}

function judgeUnproxied(context: CheckContext, component: Component, groups: readonly Compute[]): Verdict {
  const { subject, env, kind } = component;
  const usesSts = boundVia(context, component) === "irsa";
  const calls = [...component.calls, ...(usesSts ? ["sts"] : [])];
  if (kind === "kube-proxy" && context.facts.cluster?.privateAccess !== false) return passed(subject);
  const ways = groups.map((group) =>
    reachesDirectly(context, group, kind === "kube-proxy" ? ["the public API"] : calls),
  );
  if (ways.every((way) => way === true)) return passed(subject);
  const gap = ways.includes(false) ? undefined : unreadIn(...ways);
  if (gap || !isKnown(env)) return undecided(subject, gap ?? lacking(env, `the variables of ${labelOf(subject)}`));
  // Nodes with a proxy rarely have another way out, and without the CNI no node is ever Ready.
  const isCertain = ways.includes(false) || (kind === "vpc-cni" && ways.some((way) => way instanceof Unknown));
  return (isCertain && isSureToCall(component) ? error : warning)(
    subject,
    `The nodes go through a proxy, but this has no proxy variables, and it calls ${inWords(calls) || "the public API endpoint"}.`,
    "Give it HTTP_PROXY, HTTPS_PROXY and NO_PROXY, or add VPC endpoints for what it calls.",
  );
}

function judgeConfigMap({ facts: { workloads, workloadPatches } }: CheckContext, map: ProxyConfigMap): Verdict {
  const subject = objectSubject("ConfigMap", map);
  const users = [...itemsOf(workloads), ...itemsOf(workloadPatches)].filter(
    ({ namespace }) => namespace === map.namespace,
  );
  if (users.some(({ envFrom }) => envFrom?.includes(map.name))) return passed(subject);
  if (!isComplete(workloads)) return undecided(subject, gapIn(workloads, "all that runs in the cluster"));
  if (users.some(({ env, envFrom }) => !isKnown(env) && !envFrom))
    return undecided(subject, lacking(undefined, "every workload's variables"));
  const isSpare = map.namespace !== "kube-system" || users.some(({ env }) => hasProxy(known(env) ?? {}));
  return (isSpare ? warning : error)(
    subject,
    "It holds proxy settings, but no workload takes its variables from it.",
    "Add it to the envFrom of aws-node, kube-proxy and the controllers.",
  );
}
