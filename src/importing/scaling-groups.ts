import type { AutoScalingGroup, MixedInstancesPolicy } from "@aws-sdk/client-auto-scaling";
import { answered } from "../clients/aws/answers.ts";
import { outdatedInstances, runningInstances, templateOfGroup } from "../clients/aws/scaling-instances.ts";
import type { Tags } from "../eks/tags.ts";
import { OWNER_TAG } from "../render/terraform/owner-tags.ts";
import { inWords } from "../values/in-words.ts";
import { freeName, sizeOf, subnetsOf } from "./groups.ts";
import { orNone, type Sketch, unlessDefault } from "./sketch.ts";
import type { ScalingGroup, Snapshot } from "./snapshot.ts";
import { windowsFamilyOf } from "./windows.ts";

export function sketchScalingGroups(sketch: Sketch): void {
  const { live } = sketch;
  for (const scaling of live.scalingGroups) {
    const { group, role } = scaling;
    const awsName = answered(group.AutoScalingGroupName, "a group's name");
    const { MinSize = 0, MaxSize = 0, VPCZoneIdentifier = "" } = group;
    const tags: Tags = Object.fromEntries(group.Tags?.map(({ Key, Value }) => [Key, Value]) ?? []);
    const name = tags["alpha.eksctl.io/nodegroup-name"] ?? awsName.replace(`${live.cluster.name}.`, "");
    const outdated = outdatedInstances(group).map(({ InstanceId }) => answered(InstanceId, "an instance's id"));
    sketch.take({
      subject: `Auto Scaling group ${awsName}`,
      keys: ["nodes", freeName(sketch, "nodes", name)],
      value: {
        type: "self-managed",
        awsName,
        ...launchOf(scaling),
        size: sizeOf(MinSize, MaxSize),
        image: windowsFamilyOf(live, role, scaling.template),
        subnets: subnetsOf(live, VPCZoneIdentifier.split(",")),
        role,
      },
      ids: [awsName],
      owner: tags[OWNER_TAG],
      obstacle: obstacleOf(live, scaling),
      unrest:
        outdated.length > 0 &&
        `An apply would roll ${inWords(outdated)}, since the group's LaunchTemplate or its types have changed since they started. Refresh its instances first.`,
    });
  }
}

function obstacleOf({ cluster, nodes }: Snapshot, { group, template, role }: ScalingGroup): string | false {
  const { LaunchTemplate, InstancesDistribution } = group.MixedInstancesPolicy ?? {};
  const { Overrides: overrides = [] } = LaunchTemplate ?? {};
  const instances = runningInstances(group);
  const hasJoined = instances.some(({ InstanceId }) =>
    nodes.some(({ spec }) => spec?.providerID?.endsWith(`/${InstanceId}`)),
  );
  if (group.LaunchConfigurationName) return "It has a launch configuration, and Hawser takes only launch templates.";
  if (!template) return "Its launch template is gone.";
  if (!role) return "Its launch template names no instance profile with a role.";
  if (instances.length > 0 && !hasJoined)
    return `It has the tag of ${cluster.name}, but none of its instances is a node.`;
  if (
    LaunchTemplate &&
    (overrides.length === 0 || overrides.some((one) => !one.InstanceType || one.LaunchTemplateSpecification))
  )
    return "Its Overrides are no plain list of instance types.";
  return Boolean(InstancesDistribution?.SpotMaxPrice) && "Hawser sets no SpotMaxPrice.";
}

function launchOf({ group, template }: ScalingGroup): object {
  const { LaunchTemplateId: id, Version = "$Default" } = templateOfGroup(group) ?? {};
  const launchTemplate = { id, version: Number(Version) || Version };
  if (!group.MixedInstancesPolicy)
    return { launchTemplate: { ...launchTemplate, sets: ["instanceType"] }, instanceTypes: [template?.InstanceType] };
  return { launchTemplate, instanceTypes: typesOf(group), spot: spotOf(group.MixedInstancesPolicy) };
}

function typesOf({ MixedInstancesPolicy: mixed }: AutoScalingGroup): unknown {
  return mixed?.LaunchTemplate?.Overrides?.map(({ InstanceType: type, WeightedCapacity: weight }) =>
    weight ? { type, weight: Number(weight) } : type,
  );
}

function spotOf({ InstancesDistribution: shares = {} }: MixedInstancesPolicy): object | true | undefined {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } = shares;
  if (base === 0 && percent === 100) return undefined;
  const strategy = unlessDefault(shares.SpotAllocationStrategy ?? "lowest-price", "price-capacity-optimized");
  return orNone({ onDemandBase: base || undefined, onDemandPercent: percent || undefined, strategy }) ?? true;
}
