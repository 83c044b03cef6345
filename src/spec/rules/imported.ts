import { minorOf } from "../../eks/versions.ts";
import { quote } from "../faults.ts";
import { groupsOf, imageOf, instanceTypesOf, isManaged, templateSets } from "../long-forms.ts";
import type { ClusterSpec, GroupSpec } from "../schema/cluster.ts";
import type { Path } from "../source.ts";
import { type Problems, unused } from "./problems.ts";

// The keys by which a spec says a cluster that something else made.

const OF_TEMPLATE = [
  ...["sshFrom", "monitoring", "metadataHopLimit", "securityGroups", "instanceProfile", "maxPods"],
  ...["preBootstrap", "postBootstrap", "kubelet", "bottlerocket"],
] as const satisfies ReadonlyArray<keyof GroupSpec>;

const ONLY_IMPORTED = "only an imported cluster has such names. Remove it.";

export function* importProblems(spec: ClusterSpec): Problems {
  if (spec.existing) yield* unused(spec, [], ["imported"], "`existing` leaves the cluster to its owner. Keep one.");
  else if (spec.imported && !spec.network?.vpc)
    yield { path: ["imported"], message: "An imported cluster stays in its VPC. Set `network.vpc`." };
  for (const [name, profile] of Object.entries(spec.fargate ?? {}))
    if (!spec.imported) yield* unused(profile, ["fargate", name], ["awsName"], ONLY_IMPORTED);
  for (const [name, group] of groupsOf(spec)) {
    if (!spec.imported) yield* unused(group, ["nodes", name], ["awsName"], ONLY_IMPORTED);
    yield* versionProblems(spec, group, ["nodes", name]);
    yield* templateProblems(group, ["nodes", name]);
  }
  if (spec.controlPlane?.logs?.group === "existing")
    yield* unused(
      spec.controlPlane.logs,
      ["controlPlane", "logs"],
      ["retentionDays", "key"],
      "Hawser never edits your log group. Remove it.",
    );
  for (const [name, storage] of Object.entries(spec.storage ?? {})) {
    if (storage.type === "ebs" && storage.encrypted === false)
      yield* unused(storage, ["storage", name], ["key"], "`encrypted` is false. Keep one.");
    if (storage.type === "efs" && !storage.fileSystem)
      yield* unused(storage, ["storage", name], ["mountTargets"], "a new file system has none. Set `fileSystem`.");
  }
  yield* ignoredTagProblems(spec);
}

function* versionProblems({ kubernetes }: ClusterSpec, group: GroupSpec, path: Path): Problems {
  if (imageOf(group).id || templateSets(group, "image"))
    yield* unused(group, path, ["kubernetes"], "your own image decides the version. Remove it.");
  else if ((minorOf(group.kubernetes) ?? 0) > (minorOf(kubernetes) ?? Number.POSITIVE_INFINITY))
    yield {
      path: [...path, "kubernetes"],
      message: `Nodes cannot be ahead of their cluster, which has ${kubernetes}.`,
    };
}

function* templateProblems(group: GroupSpec, path: Path): Problems {
  const { launchTemplate: template } = group;
  if (template !== false || !group.sshKey)
    yield* unused(group, path, ["sshGroups"], "it needs `sshKey` and `launchTemplate: false`. Remove it.");
  if (template === undefined) {
    if (!isManaged(group))
      yield* unused(group, path, ["awsName"], "a group with Hawser's template has Hawser's name. Remove it.");
    return;
  }
  const reason = template
    ? "your launch template decides that. Remove it."
    : "that needs a launch template. Remove one of the two.";
  yield* unused(group, path, OF_TEMPLATE, reason);
  if (typeof group.image === "object") yield* unused(group.image, [...path, "image"], ["id"], reason);
  if (template)
    yield* [...unused(group, path, ["disk", "sshKey"], reason), ...ownTemplateProblems(group, template, path)];
  else if (isManaged(group))
    yield* unused(group.disk, [...path, "disk"], ["type", "iops", "throughput", "key"], reason);
  else
    yield {
      path: [...path, "launchTemplate"],
      message: "A self-managed group needs a launch template. Name one, or remove this.",
    };
}

function* ownTemplateProblems(
  group: GroupSpec,
  { version }: { readonly version: number | string },
  path: Path,
): Problems {
  if (templateSets(group, "instanceType") && (group.instanceTypes?.length !== 1 || instanceTypesOf(group)[0]?.weight))
    yield {
      path: [...path, "instanceTypes"],
      message: "The template sets the instance type. List just that one here.",
    };
  if (isManaged(group)) {
    if (typeof version === "string")
      yield { path: [...path, "launchTemplate", "version"], message: "EKS stores the version as a number. Give one." };
    return;
  }
  yield* unused(group, path, ["labels", "taints", "tags"], "your launch template decides that. Remove it.");
  if (templateSets(group, "instanceType") && group.spot)
    yield {
      path: [...path, "spot"],
      message: "Spot needs a list of types. Take `instanceType` out of `launchTemplate.sets`.",
    };
  if (!group.role)
    yield {
      path: [...path, "role"],
      message: "Hawser lets these nodes in by their role. Name that of the template's profile.",
    };
}

export function isIgnoredTag(patterns: readonly string[], key: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith("*") ? key.startsWith(pattern.slice(0, -1)) : key === pattern));
}

/** Those that Hawser sets itself, on what it makes. */
export function isSetByHawser(key: string): boolean {
  return /^(Name$|hawser:|kubernetes\.io\/|k8s\.io\/cluster-autoscaler\/)/.test(key);
}

/** The provider never sees an ignored tag, and so would plan to set it again for ever. */
function* ignoredTagProblems(spec: ClusterSpec): Problems {
  const holders = [spec, spec.controlPlane, ...Object.values(spec.nodes ?? {}), ...Object.values(spec.fargate ?? {})];
  const own = ["Name", "hawser:cluster", `kubernetes.io/cluster/${spec.name}`, "k8s.io/cluster-autoscaler/enabled"];
  const keys = [...own, ...holders.flatMap((holder) => Object.keys(holder?.tags ?? {}))];
  for (const [index, pattern] of (spec.ignoreTags ?? []).entries()) {
    const key = isSetByHawser(pattern) ? pattern : keys.find((one) => isIgnoredTag([pattern], one));
    if (key)
      yield {
        path: ["ignoreTags", index],
        message: `This spec sets the tag ${quote(key)}, so it cannot be ignored. Remove it.`,
      };
  }
}
