import type { Field } from "./field.ts";
import type { GroupTarget } from "./group-target.ts";
import { idsOf } from "./network.ts";
import { convertNodeRole } from "./node-role.ts";
import { convertSystem } from "./node-system.ts";
import { convertUpkeep } from "./node-upkeep.ts";

/** What eksctl gives a group that does not say. */
const EKSCTL = { instanceType: "m5.large", nodes: 2, diskSize: 80, ioIops: 100 } as const;

export function convertGroup(group: Field, target: GroupTarget): void {
  const { draft, keys } = target;
  convertInstances(group, target);
  const maxSize = convertSize(group, target);
  if (target.managed) convertUpkeep(group, target, maxSize);
  convertSubnets(group, target);
  convertDisk(group, target);
  convertTaints(group.get("taints"), target);
  convertSystem(group, target);
  convertNodeRole(group, target);
  draft.setEach([...keys, "labels"], group.get("labels"));
  draft.setEach([...keys, "tags"], group.get("tags"));
  draft.set([...keys, "monitoring"], group.get("enableDetailedMonitoring"));
  draft.set([...keys, "maxPods"], group.get("maxPodsPerNode"));
  convertSecurityGroups(group.get("securityGroups"), target);
  const ssh = group.get("ssh");
  if (ssh.get("allow").flag()) {
    draft.set([...keys, "sshKey"], ssh.get("publicKeyName"));
    ssh
      .get("allow")
      .leave(
        ssh.get("publicKeyName").isSet
          ? "Port 22 is open only to the cluster's own nodes. List other ranges in `sshFrom`."
          : "The group gets no SSH key. Name an EC2 key pair in `sshKey`, and the ranges that may connect in `sshFrom`.",
      );
  }
}

/** The cluster's security group does what eksctl's shared one does: it admits every other node. */
function convertSecurityGroups(groups: Field, { draft, keys }: GroupTarget): void {
  const [local, shared, own] = [groups.get("withLocal"), groups.get("withShared"), groups.get("attachIDs")];
  const [hasLocal, hasShared] = [local.flag() !== false, shared.flag() !== false];
  if (!hasLocal && !hasShared && own.isSet) draft.set([...keys, "securityGroups"], own, own.texts());
  else if (!hasShared)
    shared.refuse(
      "Nodes carry either the cluster's security group, or only yours. For the latter, give `attachIDs` and `withLocal: false`.",
    );
  else if (!hasLocal) local.leave("Nodes carry the cluster's group, unless `securityGroups` replaces it.");
}

function convertInstances(group: Field, { draft, keys }: GroupTarget): void {
  const mix = group.get("instancesDistribution");
  const single = group.get("instanceType");
  // eksctl itself writes "mixed" next to a distribution.
  const named = single.isSet && single.text() !== "mixed" ? [single] : [];
  const types = [...named, ...group.get("instanceTypes").items(), ...mix.get("instanceTypes").items()];
  for (const type of types) draft.add([...keys, "instanceTypes"], type);
  if (types.length === 0) draft.add([...keys, "instanceTypes"], single, EKSCTL.instanceType);
  if (group.get("spot").flag()) draft.set([...keys, "spot"], group.get("spot"), true);
  const share = mix.get("onDemandPercentageAboveBaseCapacity");
  const onDemandBase = mix.get("onDemandBaseCapacity").number() || undefined;
  if ((share.number() ?? 100) === 100) return;
  draft.set([...keys, "spot"], share, { onDemandBase, onDemandPercent: share.number() });
  draft.set([...keys, "spot", "strategy"], mix.get("spotAllocationStrategy"));
}

/** Returns the most nodes that the group may have. */
function convertSize(group: Field, { draft, keys }: GroupTarget): number {
  const desired = group.get("desiredCapacity").number();
  const givenMax = group.get("maxSize").number();
  const min = group.get("minSize").number() ?? desired ?? Math.min(EKSCTL.nodes, givenMax ?? EKSCTL.nodes);
  const max = givenMax ?? desired ?? min;
  const isFixed = min === max && (desired ?? min) === min;
  draft.require([...keys, "size"], group, isFixed ? min : { min, desired, max });
  return max;
}

function convertSubnets(group: Field, { draft, keys, vpc, zones: clusterZones, isPrivate }: GroupTarget): void {
  const tier = group.get("privateNetworking").flag() || isPrivate ? "private" : "public";
  const [named, zones] = [group.get("subnets"), group.get("availabilityZones")];
  if (!vpc) {
    if (tier === "public") draft.set([...keys, "subnets"], group, tier);
    named.leave("In a new VPC, a group spans all the private or all the public subnets.");
    if (zones.texts().sort().join() !== clusterZones.texts().sort().join() && zones.isSet) {
      zones.leave("In a new VPC, a group spans all the zones.");
    }
    return;
  }
  const byName = named.items().flatMap((field) => {
    const name = field.text() ?? "";
    const id =
      vpc.subnets.find((subnet) => subnet.name === name)?.id ?? (name.startsWith("subnet-") ? name : undefined);
    return found(field, id ? [id] : []);
  });
  const byZone = zones.items().flatMap((field) => {
    const inZone = vpc.subnets.filter(({ zone }) => zone === field.text());
    return found(field, idsOf(inZone, tier));
  });
  const chosen = [...new Set([...byName, ...byZone])];
  const ids = chosen.length > 0 ? chosen : idsOf(vpc.subnets, tier);
  if (named.isSet && byName.length === 0) named.refuse("The file has the id of none of these. Add them.");
  const privately = group.get("privateNetworking");
  if (ids.length === 0 && tier === "private") privately.refuse("The file has no private subnet with an id. Add one.");
  else if (ids.length === 0) privately.leave("The file has no public subnet with an id.");
  else if (ids.join() === vpc.defaultIds.join()) return;
  else draft.require([...keys, "subnets"], group, chosen.length === 0 && tier === "public" ? tier : ids);
}

function found(field: Field, ids: string[]): string[] {
  if (ids.length === 0) field.leave("The file has no subnet with an id for this. Add one to the group's `subnets`.");
  return ids;
}

function convertDisk(group: Field, { draft, keys }: GroupTarget): void {
  const [size, type, iops] = [group.get("volumeSize"), group.get("volumeType"), group.get("volumeIOPS")];
  draft.set([...keys, "disk", "size"], size, size.number() ?? EKSCTL.diskSize);
  draft.set([...keys, "disk", "type"], type);
  draft.set(
    [...keys, "disk", "iops"],
    iops,
    type.text()?.startsWith("io") && !iops.isSet ? EKSCTL.ioIops : iops.text(),
  );
  draft.set([...keys, "disk", "throughput"], group.get("volumeThroughput"));
  draft.set([...keys, "disk", "key"], group.get("volumeKmsKeyID"));
  if (group.get("volumeEncrypted").flag() === false)
    group.get("volumeEncrypted").leave("Hawser always encrypts disks.");
}

/** eksctl takes a list, or the older map of `key: value:Effect`. */
function convertTaints(taints: Field, { draft, keys }: GroupTarget): void {
  const add = (field: Field, key = "", value = "", effect = ""): void =>
    draft.add([...keys, "taints"], field, `${key}${value && `=${value}`}:${effect}`);
  if (taints.isList) {
    for (const taint of taints.items()) add(taint, ...["key", "value", "effect"].map((part) => taint.get(part).text()));
    return;
  }
  for (const [key, taint] of taints.entries()) {
    const parts = (taint.text() ?? "").split(":");
    add(taint, key, parts.slice(0, -1).join(":"), parts.at(-1));
  }
}
