/** cluster-autoscaler. It adds nodes for pods that wait, and never removes any. */

import type { Nodegroup } from "@aws-sdk/client-eks";
import type { Pod } from "kubernetes-types/core/v1.d.ts";
import { type KubeCaller, tolerate } from "../control-plane/kube-client.ts";
import { kubernetesTaint, labelsOf } from "../eks/group-template.ts";
import { as } from "../machines/boot.ts";
import { parseTaint, wellKnownLabels } from "../machines/node-object.ts";
import { awsOf, kubeOf } from "../pods/calls.ts";
import { recordEvent } from "../pods/events.ts";
import { flagsOf, isDue, type Process, type Program } from "../pods/process.ts";
import { fits, type NodeTemplate } from "./fit.ts";

const IMAGE = /cluster-autoscaler/;

/** Its informers, each of which must fill before it does anything. */
const WATCHED = Object.entries({
  "api/v1": "nodes pods services namespaces replicationcontrollers persistentvolumes persistentvolumeclaims",
  "apis/apps/v1": "daemonsets replicasets statefulsets",
  "apis/batch/v1": "jobs",
  "apis/policy/v1": "poddisruptionbudgets",
  "apis/storage.k8s.io/v1": "storageclasses csinodes csidrivers csistoragecapacities volumeattachments",
  "apis/resource.k8s.io/v1": "deviceclasses resourceslices resourceclaims",
}).flatMap(([root, kinds]) => kinds.split(" ").map((kind) => `/${root}/${kind}?limit=1`));

interface Group {
  readonly AutoScalingGroupName: string;
  readonly DesiredCapacity: string;
  readonly MaxSize: string;
  readonly Tags?: { readonly member?: readonly { Key: string; Value: string }[] };
}

function tagsOf({ Tags }: Group): Record<string, string> {
  return Object.fromEntries((Tags?.member ?? []).map(({ Key, Value }) => [Key, Value]));
}

async function discover(process: Process): Promise<Group[]> {
  type Answer = { AutoScalingGroups: { member?: Group[] } };
  const { AutoScalingGroups } = await awsOf<Answer>(process, {
    service: "autoscaling",
    action: "DescribeAutoScalingGroups",
    input: { MaxRecords: 100 },
  });
  const wanted = flagsOf(process, "node-group-auto-discovery").map((flag) =>
    flag
      .replace("asg:tag=", "")
      .split(",")
      .map((tag) => tag.split("=")),
  );
  const named = flagsOf(process, "nodes").map((flag) => flag.split(":")[2]);
  const carries = (group: Group, [key = "", value]: string[]): boolean =>
    key in tagsOf(group) && (!value || tagsOf(group)[key] === value);
  return (AutoScalingGroups.member ?? []).filter(
    (group) =>
      named.includes(group.AutoScalingGroupName) || wanted.some((tags) => tags.every((tag) => carries(group, tag))),
  );
}

async function put(kube: KubeCaller, collection: string, name: string, content: object): Promise<void> {
  const found = await kube.request<object>("GET", `${collection}/${name}`).catch(tolerate(404));
  if (found) await kube.request("PUT", `${collection}/${name}`, { ...found, ...content });
  else await kube.request("POST", collection, { metadata: { name }, ...content });
}

async function start(process: Process): Promise<void> {
  const kube = await kubeOf(process);
  const namespace = flagsOf(process, "namespace").at(-1) ?? "kube-system";
  const lease = { spec: { holderIdentity: process.pod.metadata?.name } };
  await as("error retrieving resource lock", () =>
    put(kube, `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`, "cluster-autoscaler", lease),
  );
  await as("Failed to create AWS Manager", () => discover(process));
  await as("Failed to watch", () => Promise.all(WATCHED.map((path) => kube.request("GET", path))));
  const status = { data: { status: "autoscalerStatus: Running\n" } };
  await as("Failed to write status configmap", () =>
    put(kube, `/api/v1/namespaces/${namespace}/configmaps`, "cluster-autoscaler-status", status),
  );
}

/** A node of the group if it has one. Otherwise all that is known is in its tags, and in EKS if it is managed. */
async function templateOf(process: Process, group: Group): Promise<NodeTemplate> {
  const { world, cluster, network } = process;
  const {
    instanceIds = [],
    subnetIds = [],
    instanceType = "",
    hardware,
  } = network.scalingGroups[group.AutoScalingGroupName] ?? {};
  const node = cluster.plane.nodes.get(world.machines.get(instanceIds[0] ?? "")?.nodeName ?? "");
  if (node)
    return {
      labels: node.metadata?.labels ?? {},
      taints: node.spec?.taints ?? [],
      resources: node.status?.allocatable ?? {},
    };
  await awsOf(process, { service: "ec2", action: "DescribeLaunchTemplateVersions", input: { DryRun: "true" } });
  const tags = tagsOf(group);
  const hints = (kind: string): [string, string][] => {
    const prefix = `k8s.io/cluster-autoscaler/node-template/${kind}/`;
    return Object.entries(tags).flatMap(([key, value]) =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
    );
  };
  const input = { clusterName: tags["eks:cluster-name"], nodegroupName: tags["eks:nodegroup-name"] };
  const managed = input.nodegroupName
    ? (await awsOf<{ nodegroup: Nodegroup }>(process, { service: "eks", action: "DescribeNodegroup", input })).nodegroup
    : {};
  const hinted = hints("taint").map(([key, value]) => parseTaint(`${key}=${value}`));
  return {
    labels: {
      ...wellKnownLabels(instanceType, hardware, network.subnets[subnetIds[0] ?? ""]?.zone ?? ""),
      ...labelsOf(managed),
      ...Object.fromEntries(hints("label")),
    },
    taints: [
      ...hinted.filter(({ effect }) => /^(NoSchedule|NoExecute|PreferNoSchedule)$/.test(effect)),
      ...(managed.taints ?? []).map(kubernetesTaint),
    ],
    resources: {
      cpu: `${hardware?.cpus}`,
      memory: `${hardware?.memoryMiB}Mi`,
      ...Object.fromEntries(hints("resources")),
    },
  };
}

function isGrowing({ world, network }: Process, { AutoScalingGroupName: name, DesiredCapacity }: Group): boolean {
  const { capacity = 0, instanceIds = [] } = network.scalingGroups[name] ?? {};
  return capacity < Number(DesiredCapacity) || instanceIds.some((id) => !world.machines.get(id)?.isReady);
}

async function work(process: Process): Promise<void> {
  const waiting = process.cluster.plane.pods
    .all()
    .filter(
      ({ spec, status, metadata }) =>
        !spec?.nodeName &&
        metadata?.ownerReferences?.[0]?.kind !== "DaemonSet" &&
        status?.conditions?.some(({ reason }) => reason === "Unschedulable"),
    );
  if (waiting.length === 0 || !isDue(process.state, "scan")) return;
  const groups = await discover(process);
  // A pod may be about to get a node that is on its way, or one that the scheduler has yet to notice.
  if (groups.some((group) => isGrowing(process, group))) {
    process.state.backOff.set("scan", Date.now() + 4000);
    return;
  }
  const kube = await kubeOf(process);
  const templates = await Promise.all(groups.map((group) => templateOf(process, group)));
  for (const pod of waiting) {
    const group = groups.find(
      ({ DesiredCapacity, MaxSize }, index) =>
        Number(DesiredCapacity) < Number(MaxSize) && templates[index] && fits(pod, templates[index]),
    );
    if (group) return grow(process, kube, group, pod);
    await recordEvent(kube, "Pod", pod.metadata, {
      type: "Normal",
      source: "cluster-autoscaler",
      reason: "NotTriggerScaleUp",
      message: "pod didn't trigger scale-up",
    });
  }
}

async function grow(
  process: Process,
  kube: KubeCaller,
  { AutoScalingGroupName, DesiredCapacity: size }: Group,
  pod: Pod,
): Promise<void> {
  const DesiredCapacity = Number(size) + 1;
  await awsOf(process, {
    service: "autoscaling",
    action: "SetDesiredCapacity",
    input: { AutoScalingGroupName, DesiredCapacity },
  });
  const message = `pod triggered scale-up: [{${AutoScalingGroupName} ${size}->${DesiredCapacity}}]`;
  await recordEvent(kube, "Pod", pod.metadata, {
    type: "Normal",
    source: "cluster-autoscaler",
    reason: "TriggeredScaleUp",
    message,
  });
}

export const AUTOSCALER: Program = { image: IMAGE, start, work };
