/** Fargate's scheduler. Each pod gets a machine of its own, which joins as any other does. */

import type { Pod } from "kubernetes-types/core/v1.d.ts";
import { findPrincipal, trusts } from "../account/rights.ts";
import { tolerate } from "../control-plane/kube-client.ts";
import { admits } from "../controllers/fit.ts";
import { settingsFor } from "../machines/boot.ts";
import { attempt, retire } from "../machines/fleet.ts";
import { COMPUTE_TYPE, wellKnownLabels } from "../machines/node-object.ts";
import type { FargateProfile } from "../model/fargate-profile.ts";
import { Machine } from "../model/machine.ts";
import type { Round } from "../model/round.ts";
import { recordEvent } from "../pods/events.ts";
import { stateOf } from "../pods/kubelet.ts";
import { isDue } from "../pods/process.ts";
import { ACCOUNT } from "../protocol.ts";
import { FARGATE_SCHEDULER, PROFILE_LABEL, unsupportedIn } from "./matching.ts";

const LABELS = { [COMPUTE_TYPE]: "fargate" };

function tell({ cluster }: Round, { metadata }: Pod, message: string): Promise<void> {
  return recordEvent(cluster.plane.admin, "Pod", metadata, {
    source: FARGATE_SCHEDULER,
    reason: "FailedScheduling",
    message,
  });
}

function pathOfPod({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata?.namespace}/pods/${metadata?.name}`;
}

function blockOf({ view }: Round, { description }: FargateProfile): string | undefined {
  const role = findPrincipal(view, description.podExecutionRoleArn);
  const context = { "aws:SourceArn": description.fargateProfileArn ?? "", "aws:SourceAccount": ACCOUNT };
  if (
    role &&
    trusts(role, { action: "sts:AssumeRole", caller: { service: "eks-fargate-pods.amazonaws.com" }, context })
  )
    return undefined;
  return `Misconfigured Fargate Profile: fargate profile ${description.fargateProfileName} blocked for new launches due to: Failed to assume PodExecutionRole; Please make sure the role exists and trusts the eks-fargate-pods.amazonaws.com service principal`;
}

/** Why it can never run there, and else the profile's subnets whose zones it accepts. */
function placesFor(
  { cluster: { plane }, network }: Round,
  pod: Pod,
  { description }: FargateProfile,
): string | string[] {
  const unsupported = unsupportedIn(pod, (name) =>
    plane.volumes.get(plane.claims.get(name, pod.metadata?.namespace)?.spec?.volumeName ?? ""),
  );
  if (unsupported) return `Pod not supported on Fargate: ${unsupported}`;
  const subnets = description.subnets.filter((id) =>
    admits(
      { labels: { ...wellKnownLabels("", undefined, network.subnets[id]?.zone ?? ""), ...LABELS }, taints: [] },
      pod,
    ),
  );
  if (subnets.length > 0) return subnets;
  return `MatchNodeSelector failed: Fargate profile ${description.fargateProfileName} cannot satisfy pod's node selector/affinity`;
}

async function createMachine(
  { world, cluster }: Round,
  pod: Pod,
  { description }: FargateProfile,
  subnetId: string,
): Promise<Machine> {
  const { region, name, securityGroupId } = cluster;
  const { id: interfaceId, ...addresses } = await world.moto.change<{
    id: string;
    address: string;
    ipv6Address?: string;
  }>("create_pod_interface", { region, cluster: name, subnet_id: subnetId, group_ids: [securityGroupId] });
  const dnsName = `ip-${addresses.address.replaceAll(".", "-")}.${region}.compute.internal`;
  const machine = new Machine(`fargate-${dnsName}`, region, {
    ...{ ...addresses, dnsName, subnetId, type: "", imageId: "", userData: "", tags: {}, groupIds: [securityGroupId] },
    // Only the kubelet gets the role.
    ...{ roleArn: description.podExecutionRoleArn, metadataHops: 1 },
  });
  // It has room for no pod until its own is bound, so that no DaemonSet takes the place.
  machine.settings = { ...settingsFor(cluster, LABELS, [`${COMPUTE_TYPE}=fargate:NoSchedule`]), maxPods: 0 };
  machine.fargate = { cluster, interfaceId, podUid: pod.metadata?.uid ?? "" };
  world.machines.set(machine.id, machine);
  world.habits.begin("fargatePod", region, machine.id);
  return machine;
}

async function start(round: Round, pod: Pod, profile: FargateProfile): Promise<Machine | undefined> {
  const state = stateOf(round, pod);
  if (Date.now() < state.retryAt) return undefined;
  const [places, block] = [placesFor(round, pod, profile), blockOf(round, profile)];
  if (typeof places !== "string" && !block)
    return createMachine(round, pod, profile, places[round.world.machines.size % places.length] ?? "");
  // It never looks again at a pod that it has refused.
  state.retryAt = typeof places === "string" ? Number.POSITIVE_INFINITY : Date.now() + 2000;
  await tell(round, pod, typeof places === "string" ? places : (block ?? ""));
  return undefined;
}

async function bind(round: Round, pod: Pod, machine: Machine): Promise<void> {
  const { admin } = round.cluster.plane;
  const { name, namespace, uid } = pod.metadata ?? {};
  if (!machine.kube) {
    if (isDue(stateOf(round, pod), "tell", 10_000))
      await tell(round, pod, `Pod provisioning timed out (will retry) for pod: ${namespace}/${name}`);
    return;
  }
  await admin.request("POST", `${pathOfPod(pod)}/binding`, {
    metadata: { name, uid },
    target: { kind: "Node", name: machine.nodeName },
  });
  const room = { pods: "1" };
  await admin.request("PATCH", `/api/v1/nodes/${machine.nodeName}/status`, {
    status: { capacity: room, allocatable: room },
  });
}

export async function tendFargate(round: Round): Promise<void> {
  const { world, view, cluster } = round;
  const pods = cluster.plane.pods.all().filter(({ spec }) => spec?.schedulerName === FARGATE_SCHEDULER);
  const machines = [...world.machines.values()].filter(({ fargate }) => fargate?.cluster === cluster);
  for (const machine of machines.filter(
    ({ fargate }) => !pods.some(({ metadata }) => metadata?.uid === fargate?.podUid),
  )) {
    await retire(world, machine);
    await world.moto.change("delete_pod_interfaces", {
      region: cluster.region,
      cluster: cluster.name,
      ids: [machine.fargate?.interfaceId],
    });
  }
  for (const pod of pods.filter(({ metadata }) => !metadata?.deletionTimestamp)) {
    const { labels, uid } = pod.metadata ?? {};
    const profile = cluster.fargateProfiles.get(labels?.[PROFILE_LABEL] ?? "");
    if (profile?.description.status !== "ACTIVE") {
      const deletion = { gracePeriodSeconds: 0, preconditions: { uid } };
      if (labels?.[PROFILE_LABEL])
        await cluster.plane.admin.request("DELETE", pathOfPod(pod), deletion).catch(tolerate(404, 409));
      continue;
    }
    const machine = machines.find(({ fargate }) => fargate?.podUid === uid) ?? (await start(round, pod, profile));
    if (!machine || world.habits.isUnderWay("fargatePod", machine.id)) continue;
    await attempt(world, view, machine);
    if (!pod.spec?.nodeName) await bind(round, pod, machine).catch(tolerate(404, 409));
  }
}
