import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Instance } from "@aws-sdk/client-ec2";
import type { Nodegroup } from "@aws-sdk/client-eks";
import { GROUP_LABEL, taintEffectOf } from "../../eks/labels.ts";
import {
  type Cluster,
  type Fact,
  type Image,
  isKnown,
  itemsOf,
  type KeyUse,
  known,
  type Listing,
  mapFact,
  type Node,
  type NodeGroup,
  type Subnet,
  type Taint,
  Unknown,
  unknown,
  unreadIn,
} from "../../facts/index.ts";
import { readImage } from "../image.ts";
import {
  describeScalingGroups,
  instanceIdsOf,
  instanceTypesOf,
  readLaunch,
  readLaunchFailure,
  subnetsOf,
} from "./auto-scaling.ts";
import { type Answer, type Calls, distinct, gather, joined, tagsOf, unread } from "./calls.ts";
import {
  defaultDiskKey,
  describeImage,
  describeInstances,
  hopLimitOf,
  type Launch,
  readTemplate,
} from "./ec2-launch.ts";
import { describeNodegroups } from "./eks.ts";
import { healthOf } from "./health.ts";
import { readProfile } from "./iam.ts";

interface Fleet {
  readonly calls: Calls;
  readonly cluster: Cluster;
  readonly scalingGroups: Answer<readonly AutoScalingGroup[]>;
  readonly instances: Answer<ReadonlyMap<string, Instance>>;
}

/** What tells a self-managed group of this cluster from the account's other groups. */
interface Clues {
  readonly subnets: Listing<Subnet>;
  readonly nodes?: Listing<Node>;
}

const NO_TEMPLATE: Launch = { securityGroups: [], userData: null, disks: [], instanceTags: {} };

export async function readNodeGroups(
  calls: Calls,
  cluster: Cluster,
  clues: Promise<Clues>,
): Promise<Listing<NodeGroup>> {
  const [managed, scalingGroups, instances] = await Promise.all([
    describeNodegroups(calls, cluster.name),
    describeScalingGroups(calls),
    describeInstances(calls, cluster),
  ]);
  const fleet: Fleet = { calls, cluster, scalingGroups, instances };
  const [items, selfManaged] = await Promise.all([
    Promise.all(managed.items.map((group) => managedGroup(fleet, group))),
    clues.then((found) => selfManagedGroups(fleet, found)),
  ]);
  return joined({ ...managed, items }, selfManaged);
}

async function managedGroup(fleet: Fleet, group: Nodegroup): Promise<NodeGroup> {
  const { calls, cluster } = fleet;
  const scalingGroupName = group.resources?.autoScalingGroups?.[0]?.name;
  const scaling = mapFact(fleet.scalingGroups, (groups) =>
    groups.find((it) => it.AutoScalingGroupName === scalingGroupName),
  );
  const instanceIds = instanceIdsOf(known(scaling));
  const launch = group.launchTemplate ? await readTemplate(calls, group.launchTemplate) : NO_TEMPLATE;
  const { minSize: min = 0, maxSize: max = 0, desiredSize: desired } = group.scalingConfig ?? {};
  const types = group.instanceTypes?.length ? group.instanceTypes : distinct([known(launch)?.instanceType]);
  const implied = distinct([cluster.clusterSecurityGroup, group.resources?.remoteAccessSecurityGroup]);
  const ownImage = known(launch)?.image;
  return {
    ...(await launchFacts(fleet, launch, instanceIds, implied)),
    id: `managed group ${group.nodegroupName}`,
    location: { address: group.nodegroupArn },
    // EKS maps the role before it launches the first instance.
    ...(group.status === "CREATING" && instanceIds.length === 0 && { stage: "recorded" }),
    name: group.labels?.[GROUP_LABEL] ?? group.nodegroupName ?? "",
    type: "managed",
    role: group.nodeRole,
    subnets: group.subnets,
    size: { min, max, desired },
    instanceTypes: types.length > 0 ? types.map((type) => ({ type })) : undefined,
    namesImage: mapFact(launch, () => Boolean(ownImage)),
    image: ownImage ? await imageOf(calls, ownImage) : { ...readImage(group.amiType), version: group.version },
    labels: group.labels ?? {},
    taints:
      group.taints?.map(
        ({ key = "", value, effect = "NO_SCHEDULE" }): Taint => ({ key, value, effect: taintEffectOf(effect) }),
      ) ?? [],
    scalingGroupName,
    scalingGroupTags: mapFact(scaling, ({ Tags }) => tagsOf(Tags)),
    launchFailure: isKnown(scaling) ? await readLaunchFailure(calls, scaling) : scaling,
    serving: mapFact(scaling, (found) => servingIn(fleet, found)),
    health: healthOf(group),
    rolling: group.status === "UPDATING",
  };
}

async function selfManagedGroups(fleet: Fleet, { subnets, nodes }: Clues): Promise<Listing<NodeGroup>> {
  if (fleet.scalingGroups instanceof Unknown) return unread(fleet.scalingGroups);
  const inVpc = new Set(subnets.items.map(({ id }) => id));
  const joinedIds = new Set(itemsOf(nodes).map(({ instanceId }) => instanceId));
  const candidates = fleet.scalingGroups
    .filter(({ Tags }) => !("eks:nodegroup-name" in tagsOf(Tags)))
    .filter((group) => subnets.complete !== true || subnetsOf(group).some((subnet) => inVpc.has(subnet)));
  const groups = await Promise.all(
    candidates.map(async (group) => {
      const launch = await readLaunch(fleet.calls, group);
      const belongs = instanceIdsOf(group).some((id) => joinedIds.has(id)) || isMeantFor(fleet.cluster, group, launch);
      if (belongs) return selfManagedGroup(fleet, group, launch);
      return launch instanceof Unknown ? launch : null;
    }),
  );
  const found = gather(groups);
  // A group with neither the tag nor the user data is known only by its nodes.
  const mayHaveMore = groups.includes(null) && unreadIn(nodes);
  return mayHaveMore ? { ...found, complete: mayHaveMore } : found;
}

function isMeantFor({ name, endpoint }: Cluster, group: AutoScalingGroup, launch: Answer<Launch>): boolean {
  const tags = { ...known(launch)?.instanceTags, ...tagsOf(group.Tags) };
  const bootstraps = known(known(launch)?.userData)?.bootstraps ?? [];
  return (
    `kubernetes.io/cluster/${name}` in tags ||
    `k8s.io/cluster-autoscaler/${name}` in tags ||
    bootstraps.some((it) => it.clusterName === name || (it.endpoint !== undefined && it.endpoint === endpoint))
  );
}

async function selfManagedGroup(fleet: Fleet, group: AutoScalingGroup, launch: Answer<Launch>): Promise<NodeGroup> {
  const { calls } = fleet;
  const { AutoScalingGroupName: name = "", MinSize: min = 0, MaxSize: max = 0, DesiredCapacity: desired } = group;
  const image = known(launch)?.image;
  return {
    ...(await launchFacts(fleet, launch, instanceIdsOf(group), unknown("Its template names no security group by id."))),
    id: `Auto Scaling group ${name}`,
    location: { address: group.AutoScalingGroupARN },
    name: known(known(launch)?.userData)?.labels[GROUP_LABEL] ?? name,
    type: "self-managed",
    role: launch instanceof Unknown ? launch : await roleOf(calls, launch),
    subnets: subnetsOf(group),
    size: { min, max, desired },
    instanceTypes: instanceTypesOf(
      group,
      mapFact(launch, ({ instanceType }) => instanceType),
    ),
    namesImage: true,
    image: image ? await imageOf(calls, image) : undefined,
    labels: {},
    taints: [],
    scalingGroupName: name,
    scalingGroupTags: tagsOf(group.Tags),
    launchFailure: await readLaunchFailure(calls, group),
    serving: servingIn(fleet, group),
    scalingRole: group.ServiceLinkedRoleARN,
  };
}

function servingIn({ instances }: Fleet, { Instances = [] }: AutoScalingGroup): NodeGroup["serving"] {
  const ids = distinct(Instances.filter((it) => it.LifecycleState === "InService").map((it) => it.InstanceId));
  if (instances instanceof Unknown) return ids.length > 0 ? instances : [];
  // Auto Scaling learns late of an instance that was stopped or ended.
  return ids.filter((id) => instances.has(id)).map((id) => ({ id, launchedAt: instances.get(id)?.LaunchTime }));
}

async function roleOf(calls: Calls, { profile }: Launch): Promise<Fact<string | null>> {
  return profile ? mapFact(await readProfile(calls, profile), (found) => found?.role ?? null) : null;
}

/** Nodes outlive the image that they were started from. */
async function imageOf(calls: Calls, id: string): Promise<Image> {
  const image = (await describeImage(calls, id)) ?? unknown(`The AMI ${id} no longer exists.`);
  return isKnown(image) ? image : { family: image, architecture: image, version: image };
}

async function launchFacts(
  { calls, instances }: Fleet,
  launch: Answer<Launch>,
  instanceIds: readonly string[],
  impliedGroups: Fact<readonly string[]>,
): Promise<Partial<NodeGroup>> {
  const running = instanceIds.flatMap((id) => known(instances)?.get(id) ?? []);
  const byHand = unreadIn(instanceIds.length > 0 && instances) ?? groupsOnAll(running);
  const named = mapFact(launch, ({ securityGroups }) => (securityGroups.length > 0 ? securityGroups : impliedGroups));
  return {
    instanceIds,
    securityGroups: mapFact(named, (groups) => mapFact(byHand, (more) => distinct([...groups, ...more]))),
    publicIps: mapFact(launch, ({ publicIps }) => publicIps),
    userData: mapFact(launch, ({ userData }) => userData),
    hopLimit: mapFact(launch, ({ hopLimit }) => hopLimit ?? hopLimitOf(running[0]?.MetadataOptions)),
    volumeKeys: launch instanceof Unknown ? launch : await volumeKeysOf(calls, launch),
  };
}

/** A group that someone attached to every instance by hand counts, though the template lacks it. */
function groupsOnAll(instances: readonly Instance[]): string[] {
  const [first = [], ...rest] = instances.map(({ SecurityGroups = [] }) =>
    distinct(SecurityGroups.map((it) => it.GroupId)),
  );
  return first.filter((id) => rest.every((others) => others.includes(id)));
}

async function volumeKeysOf(calls: Calls, { disks }: Launch): Promise<Fact<KeyUse[]>> {
  const keys = await Promise.all(
    (disks.length > 0 ? disks : [{}]).map(({ key, encrypted }) => key || defaultDiskKey(calls, encrypted === true)),
  );
  return keys.find((key) => key instanceof Unknown) ?? distinct(keys).map((key) => ({ key }));
}
