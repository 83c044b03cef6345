import { Tags } from "aws-cdk-lib";
import * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { autoscalerTags } from "../../eks/autoscaler.ts";
import { clusterTag } from "../../eks/tags.ts";
import { NODE_ROLE_TAG } from "../../values/custom-resource.ts";
import { admitNodes } from "./access.ts";
import { emptyGroupTags } from "./disk.ts";
import type { NodeSettings } from "./node-settings.ts";
import { guardRoll, timeToJoin } from "./roll-guard.ts";
import { checkWhole, isSettled, refuse } from "./validate.ts";

/** A tag that the user adds has the priority 100. */
const UNDER_USERS_TAGS = 50;

export function scalingGroup(
  scope: Construct,
  settings: NodeSettings,
  template: ec2.LaunchTemplate,
  placement: Pick<autoscaling.AutoScalingGroupProps, "vpc" | "vpcSubnets">,
): autoscaling.AutoScalingGroup {
  const { size } = settings;
  return new autoscaling.AutoScalingGroup(scope, "Group", {
    ...placement,
    ...instancesOf(scope, settings, template),
    minCapacity: size.min,
    maxCapacity: borrowsRoom(settings) ? 2 : size.max,
    desiredCapacity: size.desired,
    updatePolicy: updatePolicyOf(scope, settings),
  });
}

function instancesOf(
  scope: Construct,
  { props, instanceTypes }: NodeSettings,
  launchTemplate: ec2.LaunchTemplate,
): Pick<autoscaling.AutoScalingGroupProps, "launchTemplate" | "mixedInstancesPolicy"> {
  if (instanceTypes.length === 1 && !props.spot) return { launchTemplate };
  const spot = typeof props.spot === "object" ? props.spot : {};
  checkWhole(scope, "spot.onDemandBase", spot.onDemandBase, [0]);
  checkWhole(scope, "spot.onDemandPercent", spot.onDemandPercent, [0, 100]);
  const instancesDistribution = {
    onDemandBaseCapacity: spot.onDemandBase ?? 0,
    onDemandPercentageAboveBaseCapacity: spot.onDemandPercent ?? 0,
    spotAllocationStrategy: spot.strategy ?? autoscaling.SpotAllocationStrategy.PRICE_CAPACITY_OPTIMIZED,
  };
  return {
    mixedInstancesPolicy: {
      launchTemplate,
      launchTemplateOverrides: instanceTypes.map((type) => ({ instanceType: new ec2.InstanceType(type) })),
      ...(props.spot && { instancesDistribution }),
    },
  };
}

/** A group of exactly one node needs room for a second, for CloudFormation to start it before the first goes. */
function borrowsRoom({ props, size }: NodeSettings): boolean {
  return !props.autoScalingGroup && props.rollingUpdate !== false && size.min === 1 && size.max === 1;
}

function updatePolicyOf(scope: Construct, settings: NodeSettings): autoscaling.UpdatePolicy | undefined {
  const { props, size } = settings;
  if (props.rollingUpdate === false) return undefined;
  const { maxBatchSize = 1, minInService } = props.rollingUpdate ?? {};
  const pause = timeToJoin(settings);
  checkWhole(scope, "rollingUpdate.minInService", minInService, [0]);
  if (isSettled(minInService) && isSettled(size.max) && minInService >= size.max) {
    refuse(
      scope,
      "rollingUpdate.minInService",
      minInService,
      `CloudFormation needs it to be less than maxNodes, ${size.max}.`,
    );
  }
  if (!pause.isUnresolved() && pause.toSeconds() > 3600) {
    refuse(scope, "rollingUpdate.pause", pause.toHumanString(), "CloudFormation pauses for at most an hour.");
  }
  const most = borrowsRoom(settings) ? 2 : size.max;
  const usual = isSettled(size.min) && isSettled(most) ? Math.max(0, Math.min(size.min, most - 1)) : 0;
  return autoscaling.UpdatePolicy.rollingUpdate({
    maxBatchSize,
    minInstancesInService: minInService ?? usual,
  });
}

/** Tags a group and lets its role in, which EKS does for a managed one. */
export function joinScalingGroup(
  scope: Construct,
  settings: NodeSettings,
  group: autoscaling.AutoScalingGroup,
  role: iam.IRole,
): autoscaling.CfnAutoScalingGroup {
  const { link, labels, taints } = settings;
  const resource = group.node.defaultChild as autoscaling.CfnAutoScalingGroup;
  const clusterName = link.traits.name;
  // On the resource alone: the tag on a second security group would break load balancers.
  for (const [key, value] of Object.entries(clusterTag(clusterName))) Tags.of(resource).add(key, value);
  // They do nothing until there is an autoscaler, which may come from another app. It must not use borrowed room.
  const forAutoscaler = borrowsRoom(settings) ? {} : autoscalerTags({ clusterName, labels, taints });
  for (const [key, value] of Object.entries(forAutoscaler)) {
    Tags.of(resource).add(key, value, { applyToLaunchedInstances: false });
  }
  for (const [key, value] of Object.entries(emptyGroupTags(settings))) {
    Tags.of(resource).add(key, value, { applyToLaunchedInstances: false, priority: UNDER_USERS_TAGS });
  }
  Tags.of(resource).add(NODE_ROLE_TAG, role.roleArn, { applyToLaunchedInstances: false });
  resource.node.addDependency(admitNodes(scope, link, role, settings.entryType));
  if (settings.props.rollingUpdate !== false) guardRoll(scope, settings, resource);
  return resource;
}
