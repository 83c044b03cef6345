/** Turns instances into nodes, as far as their user data, network and role let them get. */

import { messageOf } from "../../values/failure.ts";
import { regionIn, type View } from "../account/view.ts";
import { KubeClient, tolerate } from "../control-plane/kube-client.ts";
import { mintToken } from "../control-plane/tokens.ts";
import { Machine } from "../model/machine.ts";
import type { Round } from "../model/round.ts";
import { machinesOf, type World } from "../model/world.ts";
import { dialCluster } from "./api-path.ts";
import { as, boot, dialLinkLocal } from "./boot.ts";
import { nodeObject, readiness } from "./node-object.ts";
import type { NodeSettings } from "./user-data.ts";

const YEAR_S = 365 * 24 * 3600;
/** A node stays Ready while its CNI's pod is being replaced. */
const CNI_GRACE_MS = 4000;

export async function tendMachines(world: World, view: View): Promise<void> {
  for (const machine of world.machines.values()) {
    const exists = machine.fargate
      ? machine.fargate.cluster.serving
      : regionIn(view, machine.region).instances[machine.id];
    if (!exists) await retire(world, machine);
  }
  for (const [region, { instances }] of Object.entries(view.regions)) {
    for (const [id, instance] of Object.entries(instances)) {
      if (!world.machines.has(id)) world.habits.begin("boot", region, id);
      const machine = world.machines.get(id) ?? new Machine(id, region, instance);
      world.machines.set(id, Object.assign(machine, { instance }));
      if (!world.habits.isUnderWay("boot", id)) await attempt(world, view, machine);
    }
  }
}

/** The cloud controller removes the node of an instance that has ended. */
export async function retire(world: World, { id, cluster, nodeName }: Machine): Promise<void> {
  world.machines.delete(id);
  if (!cluster?.serving || cluster.plane.failure) return;
  cluster.retiredNodes.add(nodeName);
  const [{ admin }, path] = [cluster.plane, `/api/v1/nodes/${nodeName}`];
  await admin.request("DELETE", path).catch(tolerate(404));
  // A finalizer may keep the object.
  await admin
    .request("PATCH", `${path}/status`, { status: { conditions: [readiness("Unknown")] } })
    .catch(tolerate(404));
}

/**
 * The pods of such a node go with it, where Kubernetes would take a minute. This runs in every round, since the
 * scheduler may bind a pod to a node in the moment that it goes.
 */
export async function collectOrphans({ cluster: { plane, retiredNodes } }: Round): Promise<void> {
  for (const { metadata } of plane.pods.all().filter(({ spec }) => retiredNodes.has(spec?.nodeName ?? ""))) {
    await plane.admin
      .request("DELETE", `/api/v1/namespaces/${metadata?.namespace}/pods/${metadata?.name}`, {
        gracePeriodSeconds: 0,
        preconditions: { uid: metadata?.uid },
      })
      .catch(tolerate(404, 409));
  }
}

export async function attempt(world: World, view: View, machine: Machine): Promise<void> {
  const access = world.clusters.flatMap(({ revision, serving, plane }) => [
    revision,
    serving,
    plane.configMaps.get("aws-auth", "kube-system"),
  ]);
  const inputs = [view, ...access];
  if (inputs.length === machine.attempt.length && inputs.every((input, index) => input === machine.attempt[index]))
    return;
  machine.attempt = inputs;
  try {
    const settings = machine.settings ?? (await boot(world, view, machine));
    machine.settings = settings;
    machine.kube = await as("kubelet", () => join(world, view, machine, settings));
  } catch (error) {
    Object.assign(machine, { kube: undefined, isReady: false, trouble: messageOf(error) });
  }
}

async function join(world: World, view: View, machine: Machine, settings: NodeSettings): Promise<KubeClient> {
  const cluster = world.clusters.find(
    ({ serving, plane }) => serving && plane.endpoint === settings.endpoint.replace(/\/$/, ""),
  );
  if (!cluster) throw new Error(`dial tcp: lookup ${settings.endpoint.replace("https://", "")}: no such host`);
  dialLinkLocal(settings.env.kubelet, "169.254.169.254");
  dialCluster(machine.dialer(view, settings.env.kubelet), cluster);
  const credentials = world.sessions.issue(machine.identity(view), YEAR_S);
  const token = (): string => mintToken(credentials, machine.region, settings.clusterName);
  const kube = machine.kube?.signedBy(token) ?? new KubeClient(cluster.plane.ports.api, settings.authority, token);
  await as(`Unable to register node "${machine.nodeName}" with API server`, async () => {
    if (await kube.request("GET", `/api/v1/nodes/${machine.nodeName}`).catch(tolerate(404))) return;
    await kube.request(
      "POST",
      "/api/v1/nodes",
      nodeObject(machine, settings, regionIn(view, machine.region), cluster.description.version),
    );
  });
  machine.cluster = cluster;
  // A new instance may get the address, and so the name, of an old one.
  cluster.retiredNodes.delete(machine.nodeName);
  return kube;
}

export async function reportNodes({ world, cluster }: Round): Promise<void> {
  const { nodes, admin } = cluster.plane;
  for (const machine of machinesOf(world, cluster)) {
    const isNetworked = !machine.needsCni || Date.now() - machine.networkedAt < CNI_GRACE_MS;
    const status = !machine.kube ? "Unknown" : isNetworked ? "True" : "False";
    const reported = nodes.get(machine.nodeName)?.status?.conditions?.find(({ type }) => type === "Ready")?.status;
    const condition = readiness(status);
    machine.isReady = status === "True" && reported === "True";
    if (machine.kube) machine.trouble = status === "True" ? undefined : `kubelet: ${condition.message}`;
    if (reported === status) continue;
    const path = `/api/v1/nodes/${machine.nodeName}/status`;
    await (machine.kube ?? admin).request("PATCH", path, { status: { conditions: [condition] } }).catch(tolerate(404));
  }
}
