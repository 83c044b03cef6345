import { CORE_ADDONS } from "../../eks/addons.ts";
import { type Addon, isKnown, itemsOf, known, type Step } from "../../facts/index.ts";
import { error, lacking, passed, type Rule, subjectOf, undecided, type Verdict, warning } from "../rule.ts";

export const addonConflict: Rule = {
  id: "addon-conflict",
  summary: "An add-on or a manifest changes what EKS installed by itself, and may not overwrite it",
  symptom: "The add-on fails to create, with ConfigurationConflict, or the manifest with AlreadyExists.",
  cause:
    "Unless told not to, EKS installs the CNI, kube-proxy and CoreDNS with a new cluster. An add-on takes those objects over, and by default stops at a field that it would change. Which fields differ is not known before, so this is a warning. A manifest of the CDK's fails on any object that exists, unless it may overwrite.",
  fix: "Set resolve_conflicts_on_create, or ResolveConflicts, to OVERWRITE.",
  delays: "nothing",
  judges: [],
  check({ facts: { cluster, addons, steps } }) {
    if (cluster?.stage !== "planned" || cluster.defaultAddons !== true) return [];
    const isCore = ({ name }: Addon): boolean => CORE_ADDONS.some((core) => core === name);
    const core = itemsOf(addons).filter((addon) => isCore(addon) && addon.overwrites !== undefined);
    return [...core.map(judge), ...itemsOf(steps).flatMap(judgeManifest)];
  },
};

/** What EKS makes in kube-system with the default add-ons, and manifests are often written for. */
const MADE_BY_EKS =
  /^(ServiceAccount (aws-node|coredns|kube-proxy)|ConfigMap (amazon-vpc-cni|coredns)|DaemonSet aws-node)$/;

function judgeManifest({ id, location, onlyCreates, objects = [] }: Step): Verdict[] {
  const taken = objects.find(
    ({ kind, namespace, name }) => namespace === "kube-system" && MADE_BY_EKS.test(`${kind} ${name}`),
  );
  if (!onlyCreates || !taken) return [];
  const message = `It creates ${taken.kind} kube-system/${taken.name}, which EKS makes with the cluster.`;
  return [error({ name: id, location }, message, "Set overwrite on the manifest, or patch the object instead.")];
}

function judge(addon: Addon): Verdict {
  const subject = subjectOf(addon, "add-on", addon.name);
  const { overwrites, configuration, version } = addon;
  if (!isKnown(overwrites)) return undecided(subject, lacking(overwrites, "how an add-on resolves conflicts"));
  const isConfigured = !isKnown(configuration) || Object.keys(configuration).length > 0;
  if (overwrites || (!isConfigured && !known(version))) return passed(subject);
  const message = `It has a ${isConfigured ? "configuration" : "version"} of its own, and may not overwrite the copy that EKS installs with the cluster.`;
  return warning(subject, message, addonConflict.fix);
}
