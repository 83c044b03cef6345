import type { IConstruct } from "constructs";
import type { NodeEntryType } from "../../eks/access.ts";
import { IMAGE_FAMILIES, type ImageKind, isWindows } from "../../eks/images.ts";
import { hardwareOf } from "../../eks/instance-types.ts";
import {
  GROUP_LABEL,
  isLabelKey,
  isLabelValue,
  kubeletMaySet,
  parseTaint,
  type Taint,
  WINDOWS_TAINT,
} from "../../eks/labels.ts";
import { MAX_KUBELET_LAG, minorOf } from "../../eks/versions.ts";
import type { NodesProps } from "../nodes-props.ts";
import type { Link } from "./link.ts";
import { checkServiceCidr } from "./network.ts";
import { checkAsInSpec, SOME_IMAGE } from "./spec-rules.ts";
import {
  checkChoice,
  checkedVersion,
  checkText,
  checkUnused,
  checkWhole,
  fail,
  isSettled,
  refuse,
} from "./validate.ts";

export interface Size {
  readonly min: number;
  readonly max: number;
  readonly desired?: number;
}

/** The props of a group of nodes, checked, with their defaults filled in. */
export interface NodeSettings {
  readonly props: NodesProps;
  readonly link: Link;
  readonly managed: boolean;
  readonly instanceTypes: readonly string[];
  readonly image: ImageKind;
  readonly entryType: NodeEntryType;
  readonly size: Size;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
}

const OF_A_NEW_GROUP = [
  "instanceTypes",
  "minNodes",
  "maxNodes",
  "desiredNodes",
  "spot",
  "vpcSubnets",
  "securityGroups",
  "role",
  "ami",
  "version",
  "keyPair",
  "disk",
  "metadataHopLimit",
  "detailedMonitoring",
  "instanceTags",
] as const;

export function nodeSettings(scope: IConstruct, link: Link, props: NodesProps): NodeSettings {
  checkChoice(scope, "type", props.type, ["self-managed", "managed"]);
  checkChoice(scope, "imageFamily", props.imageFamily, IMAGE_FAMILIES);
  checkWhole(scope, "maxPods", props.maxPods, [1]);
  checkWhole(scope, "metadataHopLimit", props.metadataHopLimit, [1, 64]);
  checkWhole(scope, "disk.size", props.disk?.size, [1, 65_536]);
  checkWhole(scope, "rollingUpdate.maxBatchSize", (props.rollingUpdate || undefined)?.maxBatchSize, [1, 100]);
  checkChoice(scope, "coreAddons", props.coreAddons, ["install", "existing"]);
  checkServiceCidr(scope, props.serviceCidr, link.traits);
  checkCombinations(scope, link, props);
  const instanceTypes = (props.instanceTypes ?? ["m6i.large"]).map(String);
  checkNewerSettings(scope, link, props, instanceTypes);
  return {
    props,
    link,
    managed: props.type === "managed",
    instanceTypes,
    image: imageKindOf(scope, props, instanceTypes),
    entryType: entryTypeOf(props),
    size: sizeOf(scope, props),
    labels: labelsOf(scope, props.labels ?? {}),
    taints: taintsOf(scope, props),
  };
}

export function entryTypeOf({ imageFamily }: Pick<NodesProps, "imageFamily">): NodeEntryType {
  return imageFamily && isWindows(imageFamily) ? "EC2_WINDOWS" : "EC2_LINUX";
}

export function taintsOf(scope: IConstruct, props: Pick<NodesProps, "imageFamily" | "taints">): Taint[] {
  return (props.taints ?? (entryTypeOf(props) === "EC2_WINDOWS" ? [WINDOWS_TAINT] : [])).map(
    (text) => parseTaint(text) ?? refuse(scope, "A taint", text, "Write it as key=value:NoSchedule."),
  );
}

/** Windows, IPv6, repairs and tags are judged by the spec's own rules. */
function checkNewerSettings(scope: IConstruct, link: Link, props: NodesProps, instanceTypes: readonly string[]): void {
  const { type = "self-managed", imageFamily: family, ami, repair, instanceTags, disk } = props;
  const { kubelet, maxPods, preBootstrap, postBootstrap } = props;
  const ofWindows = { disk: { size: disk?.size }, kubelet, maxPods, preBootstrap, postBootstrap };
  const isWindowsGroup = entryTypeOf(props) === "EC2_WINDOWS";
  const group = {
    ...{ type, repair, tags: instanceTags, image: { family, id: ami && SOME_IMAGE } },
    ...((isWindowsGroup || link.traits.ipFamily === "ipv6") && { instanceTypes }),
    ...(isWindowsGroup && ofWindows),
  };
  checkAsInSpec(scope, link, {
    at: ["nodes", "group"],
    value: group,
    names: { image: "imageFamily", tags: "instanceTags" },
  });
}

function checkCombinations(scope: IConstruct, link: Link, props: NodesProps): void {
  if (props.autoScalingGroup) checkUnused(scope, props, OF_A_NEW_GROUP, "autoScalingGroup is given");
  if (props.autoScalingGroup && props.rollingUpdate)
    checkUnused(scope, props, ["rollingUpdate"], "autoScalingGroup is given");
  if (props.ami) checkUnused(scope, props, ["version"], "ami is given");
  if (props.imageFamily === "bottlerocket") {
    checkUnused(scope, props, ["kubelet", "preBootstrap", "postBootstrap"], 'imageFamily is "bottlerocket"');
  } else checkUnused(scope, props, ["bottlerocket"], 'imageFamily is not "bottlerocket"');
  const { serviceCidr } = link.traits;
  if (isSettled(serviceCidr) && isSettled(props.serviceCidr) && props.serviceCidr !== serviceCidr) {
    refuse(scope, "serviceCidr", props.serviceCidr, `The cluster's is ${serviceCidr}. Leave it out.`);
  }
  if (props.type !== "managed") return;
  checkUnused(scope, props, ["autoScalingGroup"], 'type is "managed"');
  checkUnused(scope, props.rollingUpdate || {}, ["minInService", "pause"], 'type is "managed"');
  if (props.rollingUpdate === false)
    refuse(scope, "rollingUpdate", false, "EKS always rolls a managed group. Leave it out.");
  if (typeof props.spot === "object") {
    refuse(scope, "spot", props.spot, "A managed group is all spot or none. Give true, or use self-managed nodes.");
  }
}

function imageKindOf(scope: IConstruct, props: NodesProps, types: readonly string[]): ImageKind {
  const [first] = types;
  if (first === undefined || new Set(types).size < types.length) {
    refuse(scope, "instanceTypes", types, "Give at least one type, and each once.");
  }
  for (const type of types)
    checkText(
      scope,
      "An instance type",
      type,
      /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/,
      "Write it as EC2 does, such as m6i.large.",
    );
  if (!props.ami && !types.every(isSettled)) {
    fail(scope, "An instance type is not known until deployment, so the image cannot follow from it. Give ami too.");
  }
  const hardware = hardwareOf(first);
  // An image of the user's may well serve types with and without a GPU.
  const fits = (type: string): boolean =>
    hardwareOf(type).architecture === hardware.architecture &&
    (props.ami !== undefined || hardwareOf(type).accelerator === hardware.accelerator);
  const odd = types.every(isSettled) ? types.find((type) => !fits(type)) : undefined;
  if (odd) refuse(scope, "instanceTypes", types, `${first} and ${odd} need different images. Give each its own Nodes.`);
  return { family: props.imageFamily ?? "al2023", ...hardware };
}

function sizeOf(scope: IConstruct, { minNodes, maxNodes, desiredNodes: desired, type }: NodesProps): Size {
  checkWhole(scope, "minNodes", minNodes, [0]);
  checkWhole(scope, "desiredNodes", desired, [0]);
  checkWhole(scope, "maxNodes", maxNodes, [type === "managed" ? 1 : 0]);
  if ([minNodes, maxNodes, desired].every((count) => count === undefined)) return { min: 2, max: 4 };
  const min = minNodes ?? desired ?? (isSettled(maxNodes) ? Math.min(2, maxNodes) : 1);
  const start = desired ?? min;
  const max = maxNodes ?? (start === 0 ? 1 : start);
  if (isSettled(min) && isSettled(desired) && desired < min) {
    refuse(scope, "desiredNodes", desired, `That is less than minNodes, ${min}. Raise it, or leave it out.`);
  }
  if (isSettled(start) && isSettled(max) && max < start) {
    const other = desired === undefined ? "minNodes" : "desiredNodes";
    refuse(scope, "maxNodes", max, `That is less than ${other}, ${start}. Raise it, or lower ${other}.`);
  }
  return { min, max, desired };
}

function labelsOf(scope: IConstruct, given: Readonly<Record<string, string>>): Record<string, string> {
  for (const [key, value] of Object.entries(given)) {
    if (!isLabelKey(key)) refuse(scope, "A label's key", key, "Write it as name or example.com/name.");
    if (!kubeletMaySet(key)) {
      refuse(
        scope,
        "A label's key",
        key,
        "The kubelet would refuse to start. Use a prefix of your own, or node.kubernetes.io/.",
      );
    }
    if (typeof value !== "string" || (isSettled(value) && !isLabelValue(value))) {
      refuse(scope, `Label ${key}`, value, "Give a string of up to 63 letters, digits, hyphens, underscores and dots.");
    }
  }
  const name = scope.node.id
    .replace(/[^\w.-]+/g, "-")
    .slice(0, 63)
    .replace(/^[\W_]+|[\W_]+$/g, "");
  return { ...given, [GROUP_LABEL]: given[GROUP_LABEL] ?? name };
}

/** The version of a stock image. */
export function versionOf(scope: IConstruct, { props, link }: NodeSettings): string {
  const cluster = link.traits.version;
  if (props.version === undefined) {
    return cluster ?? fail(scope, 'The cluster\'s version is not known. Give version, such as "1.36".');
  }
  const version = checkedVersion(scope, props.version);
  const lag = cluster ? (minorOf(cluster) ?? 0) - (minorOf(version) ?? 0) : 0;
  if (lag >= 0 && lag <= MAX_KUBELET_LAG) return version;
  return refuse(
    scope,
    "version",
    version,
    `Give the cluster's ${cluster}, or one up to ${MAX_KUBELET_LAG} minors older.`,
  );
}
