/** What EKS does for a managed group between calls: it waits for nodes, marks them and rolls them. */

import type { ErrorDetail, NodegroupIssueCode } from "@aws-sdk/client-eks";
import type { Node } from "kubernetes-types/core/v1.d.ts";
import type { ScalingGroup } from "../account/view.ts";
import { tolerate } from "../control-plane/kube-client.ts";
import type { Machine } from "../model/machine.ts";
import type { ManagedGroup, Roll } from "../model/managed-group.ts";
import type { Round } from "../model/round.ts";
import { kubernetesTaint, labelsOf, putTemplate } from "./group-template.ts";
import { resize } from "./node-groups.ts";

export async function tendGroups(round: Round): Promise<void> {
  for (const group of round.cluster.groups.values()) {
    if (group.description.status === "DELETING") continue;
    const scaling = round.network.scalingGroups[group.ownName];
    const machines = (scaling?.instanceIds ?? []).flatMap((id) => round.world.machines.get(id) ?? []);
    for (const machine of machines) await mark(round, group, round.cluster.plane.nodes.get(machine.nodeName));
    if (!scaling)
      report(group, "DEGRADED", "AutoScalingGroupNotFound", `Auto Scaling group ${group.ownName} was not found`);
    else if (group.roll) await continueRoll(round, group, group.roll, machines);
    else judge(round, group, scaling, machines);
  }
}

function report(
  { description }: ManagedGroup,
  status: "CREATE_FAILED" | "DEGRADED",
  code: NodegroupIssueCode,
  message: string,
  resourceIds: readonly string[] = [],
): void {
  Object.assign(description, { status, health: { issues: [{ code, message, resourceIds }] } });
}

function isOverdue({ world }: Round, { since }: ManagedGroup): boolean {
  return Date.now() - since > world.conditions.patienceMs;
}

function judge(round: Round, group: ManagedGroup, scaling: ScalingGroup, machines: readonly Machine[]): void {
  const { status, subnets = [] } = group.description;
  if (status === "CREATE_FAILED") return;
  const failing = status === "CREATING" ? "CREATE_FAILED" : "DEGRADED";
  const isWhole = machines.filter(({ isReady }) => isReady).length >= scaling.size.desiredSize;
  const unaddressed = subnets.filter((id) => {
    const subnet = round.network.subnets[id];
    return subnet?.defaultRoute?.via === "internet-gateway" && !subnet.assignsPublicIp && !scaling.template?.publicIp;
  });
  if (unaddressed.length > 0) {
    report(
      group,
      failing,
      "Ec2SubnetInvalidConfiguration",
      `One or more Amazon EC2 Subnets of [${unaddressed}] does not automatically assign public IP addresses to instances launched into it.`,
      unaddressed,
    );
  } else if (scaling.failure && !isWhole) {
    if (status !== "CREATING" || isOverdue(round, group))
      report(group, failing, "AsgInstanceLaunchFailures", scaling.failure, [group.ownName]);
  } else if (isWhole || status !== "CREATING") {
    Object.assign(group.description, { status: "ACTIVE", health: { issues: [] } });
  } else if (isOverdue(round, group)) {
    const message = machines.every(({ kube }) => kube)
      ? "Unhealthy nodes in the kubernetes cluster"
      : "Instances failed to join the kubernetes cluster";
    report(group, failing, "NodeCreationFailure", message, scaling.instanceIds);
  }
}

/** A change of labels or taints reaches running nodes through the Kubernetes API. */
async function mark({ cluster }: Round, { description, removed }: ManagedGroup, node: Node | undefined): Promise<void> {
  if (!node) return;
  const { name, labels = {}, resourceVersion } = node.metadata ?? {};
  const wanted = { ...Object.fromEntries([...removed.labels].map((key) => [key, null])), ...labelsOf(description) };
  const own = (description.taints ?? []).map(kubernetesTaint);
  const current = node.spec?.taints ?? [];
  const taints = [
    ...current.filter(({ key }) => !removed.taints.has(key) && !own.some((taint) => taint.key === key)),
    ...own,
  ];
  const spell = (all: typeof current): string =>
    all
      .map(({ key, value = "", effect }) => `${key}=${value}:${effect}`)
      .sort()
      .join();
  if (
    spell(taints) === spell(current) &&
    Object.entries(wanted).every(([key, value]) => (labels[key] ?? null) === value)
  )
    return;
  const patch = { metadata: { labels: wanted, resourceVersion }, spec: { taints } };
  await cluster.plane.admin.request("PATCH", `/api/v1/nodes/${name}`, patch).catch(tolerate(404, 409));
}

/** All successors come first. Then the old nodes are drained and ended one by one. */
async function continueRoll(
  round: Round,
  group: ManagedGroup,
  roll: Roll,
  machines: readonly Machine[],
): Promise<void> {
  const [next] = machines.filter(({ id }) => roll.outdated.includes(id));
  const successors = machines.filter(({ id, isReady }) => isReady && !roll.outdated.includes(id));
  const hasRoom = successors.length >= roll.size.desiredSize;
  if (!next) return endRoll(round, group, roll);
  if (hasRoom && ((await drain(round, next)) || roll.force)) {
    group.since = Date.now();
    await round.world.moto.change("terminate", { region: round.cluster.region, instance_id: next.id });
  } else if (isOverdue(round, group)) {
    const failure: ErrorDetail = hasRoom
      ? {
          errorCode: "PodEvictionFailure",
          errorMessage: "Reached max retries while trying to evict pods from nodes in node group",
        }
      : {
          errorCode: "NodeCreationFailure",
          errorMessage: "Couldn't proceed with upgrade process as new nodes are not joining node group",
        };
    await rollBack(round, group, roll, machines);
    await endRoll(round, group, roll, failure);
  }
}

async function rollBack(
  { world, cluster }: Round,
  group: ManagedGroup,
  roll: Roll,
  machines: readonly Machine[],
): Promise<void> {
  group.description = roll.before;
  await putTemplate(world, cluster, group.ownName, roll.before);
  for (const { id, nodeName } of machines) {
    if (!roll.outdated.includes(id)) await world.moto.change("terminate", { region: cluster.region, instance_id: id });
    else
      await cluster.plane.admin
        .request("PATCH", `/api/v1/nodes/${nodeName}`, { spec: { unschedulable: null } })
        .catch(tolerate(404));
  }
}

async function endRoll(
  { world, cluster }: Round,
  group: ManagedGroup,
  roll: Roll,
  failure?: ErrorDetail,
): Promise<void> {
  await resize(world, cluster, group, roll.size);
  Object.assign(roll.update, failure ? { status: "Failed", errors: [failure] } : { status: "Successful" });
  group.description.status = "ACTIVE";
  group.roll = undefined;
}

/** Returns whether the node is empty. */
async function drain({ cluster: { plane } }: Round, { nodeName }: Machine): Promise<boolean> {
  await plane.admin
    .request("PATCH", `/api/v1/nodes/${nodeName}`, { spec: { unschedulable: true } })
    .catch(tolerate(404));
  const pods = plane.pods
    .all()
    .filter(
      ({ spec, metadata }) => spec?.nodeName === nodeName && metadata?.ownerReferences?.[0]?.kind !== "DaemonSet",
    );
  for (const { metadata: { name, namespace } = {} } of pods) {
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
    await plane.admin
      .request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction)
      .catch(tolerate(404, 429));
  }
  return pods.length === 0;
}
