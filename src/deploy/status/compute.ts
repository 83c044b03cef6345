import type { FargateProfile } from "@aws-sdk/client-eks";
import { answered } from "../../clients/aws/answers.ts";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages } from "../../clients/aws/pages.ts";
import type { Live } from "../../clients/kube/kinds.ts";
import { isReady } from "../../clients/kube/nodes.ts";
import { hasEnded } from "../../clients/kube/pods.ts";
import type { Compute } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import { AUTO_NODE_CLASS } from "../../eks/auto-mode.ts";
import { COMPUTE_TYPE_LABEL, POOL_LABEL } from "../../eks/labels.ts";
import { NODE_POOL } from "../../eks/pools.ts";
import { ailmentOf, conditionOf } from "../../installs/health/ailments.ts";
import type { ClusterGroup } from "../../lookups/cluster-groups.ts";
import { clusterGroups } from "../../lookups/cluster-groups.ts";
import { inWords } from "../../values/in-words.ts";
import { nodesLabelled, nodesOfGroup, readyUnits } from "../nodes/members.ts";
import { outdatedImages } from "./images.ts";
import type { Look } from "./look.ts";
import type { StatusPart } from "./status-model.ts";
import { healthOf, NOT_APPLIED, problemsInEks, type Section } from "./status-model.ts";

type Node = Live<"Node">;

const PROFILE_LABEL = "eks.amazonaws.com/fargate-profile";

/** Each is absent if it could not be read. */
export interface SeenCompute {
  readonly groups?: readonly ClusterGroup[];
  readonly pools?: readonly Live[];
  readonly profiles?: readonly FargateProfile[];
  readonly nodes?: readonly Node[];
  readonly fargatePods?: ReadonlyArray<Live<"Pod">>;
  readonly takesHybridNodes?: boolean;
}

export async function readCompute(look: Look): Promise<Section> {
  const { aws, design, cluster, kube, reads } = look;
  const reading = reads.needed("Node groups", () => clusterGroups(aws, design));
  const [groups, outdated, pools, profiles, nodes, fargatePods] = await Promise.all([
    reading,
    outdatedImages(look, reading),
    reads.needed("Node pools", () => kube().list({ ...NODE_POOL, plural: "nodepools" })),
    reads.needed("Fargate profiles", () => fargateProfiles(look)),
    reads.needed("Nodes", () => kube().list({ kind: "Node" })),
    reads.needed("Fargate's pods", () => kube().list({ kind: "Pod", labelSelector: PROFILE_LABEL })),
  ]);
  const takesHybridNodes = Boolean(cluster.remoteNetworkConfig?.remoteNodeNetworks?.length);
  return { parts: computeParts(design, { groups, pools, profiles, nodes, fargatePods, takesHybridNodes }), outdated };
}

async function fargateProfiles({ aws, design: { name: clusterName } }: Look): Promise<FargateProfile[]> {
  const eks = await aws.eks();
  const names = await allPages(
    (nextToken) => eks.listFargateProfiles({ clusterName, nextToken }),
    (page) => page.fargateProfileNames,
  );
  const described = await Promise.all(
    names.map((fargateProfileName) => unlessNotFound(eks.describeFargateProfile({ clusterName, fargateProfileName }))),
  );
  return described.flatMap((answer) => answer?.fargateProfile ?? []);
}

export function computeParts(design: Pick<Design, "compute">, seen: SeenCompute): StatusPart[] {
  const { groups, pools, profiles, nodes } = seen;
  const hybrid = nodes && nodesLabelled(nodes, COMPUTE_TYPE_LABEL, "hybrid");
  const running = [
    ...(groups ?? []).map((group) => groupPart(group, nodes)),
    ...(pools ?? []).map((pool) => poolPart(pool, nodes)),
    ...(profiles ?? []).map((profile) => profilePart(profile, seen)),
    ...(seen.takesHybridNodes ? [partWith({ kind: "hybrid", name: "hosts" }, hybrid, notReady(hybrid))] : []),
  ];
  const isRead = ({ kind }: Named): boolean =>
    (kind.endsWith("-group") ? groups : kind.endsWith("-pool") ? pools : profiles) !== undefined;
  const lacking = design.compute
    .flatMap(wantedOf)
    .filter((wanted) => !running.some(({ kind, name }) => kind === wanted.kind && name === wanted.name))
    .map((wanted) => ({ ...wanted, ...healthOf(isRead(wanted) ? [NOT_APPLIED] : [], false) }));
  return [...running, ...lacking];
}

type Named = Pick<StatusPart, "kind" | "name">;

function wantedOf(compute: Compute): Named[] {
  switch (compute.kind) {
    case "managed":
    case "self-managed":
      return [{ kind: `${compute.kind}-group`, name: compute.name }];
    case "fargate":
      return [{ kind: "fargate-profile", name: compute.name }];
    case "karpenter":
      return compute.pools.map(({ name }) => ({ kind: "karpenter-pool", name }));
    case "auto-mode": {
      const names = [...(compute.builtIn?.pools ?? []), ...compute.pools.map(({ name }) => name)];
      return names.map((name) => ({ kind: "auto-mode-pool", name }));
    }
    case "hybrid":
      return [{ kind: "hybrid", name: "hosts" }];
  }
}

function partWith(named: Named, nodes: readonly Node[] | undefined, details: readonly string[]): StatusPart {
  const counted = nodes && { nodes: { ready: nodes.filter(isReady).length, total: nodes.length } };
  return { ...named, ...healthOf(details, nodes !== undefined), ...counted };
}

function notReady(nodes: readonly Node[] = []): string[] {
  const names = nodes.filter((node) => !isReady(node)).map(({ metadata }) => metadata.name);
  return names.length > 0 ? [`Not Ready: ${inWords(names)}.`] : [];
}

function groupPart(group: ClusterGroup, all: readonly Node[] | undefined): StatusPart {
  const { name, managed, size } = group;
  const ready = all && readyUnits(group, all);
  const details = [
    ...(managed ? problemsInEks(managed) : []),
    ...(ready !== undefined && ready < size.desired ? [`${ready} of ${size.desired} are Ready.`] : []),
  ];
  const kind = managed ? "managed-group" : "self-managed-group";
  return { ...partWith({ kind, name }, all && nodesOfGroup(group, all), details), size };
}

function poolPart(pool: Live, all: readonly Node[] | undefined): StatusPart {
  const { name } = pool.metadata;
  const { template } = pool.spec as { template?: { spec?: { nodeClassRef?: { kind?: string } } } };
  const kind = template?.spec?.nodeClassRef?.kind === AUTO_NODE_CLASS.kind ? "auto-mode-pool" : "karpenter-pool";
  const nodes = all && nodesLabelled(all, POOL_LABEL, name);
  const state = conditionOf(pool, "Ready") ? ailmentOf(pool)?.state : "has not been seen by its controller";
  return partWith({ kind, name }, nodes, [...(state ? [`It ${state}.`] : []), ...notReady(nodes)]);
}

function profilePart(profile: FargateProfile, { nodes, fargatePods }: SeenCompute): StatusPart {
  const fargateProfileName = answered(profile.fargateProfileName, "a profile's name");
  const pods = fargatePods?.filter(
    (pod) => pod.metadata.labels?.[PROFILE_LABEL] === fargateProfileName && !hasEnded(pod),
  );
  const own = pods && nodes?.filter(({ metadata }) => pods.some(({ spec }) => spec?.nodeName === metadata.name));
  const waiting = (pods ?? [])
    .filter(({ spec }) => !spec?.nodeName)
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  // Hawser ends a profile's name with a hash of what cannot change in it.
  const name = fargateProfileName.replace(/-[0-9a-f]{8}$/, "");
  return partWith({ kind: "fargate-profile", name }, own, [
    ...problemsInEks(profile),
    ...(waiting.length > 0 ? [`Waiting for a node: ${inWords(waiting)}.`] : []),
  ]);
}
