import { Duration, Tags } from "aws-cdk-lib";
import * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { autoscalerTags } from "../../eks/autoscaler.ts";
import { clusterTag } from "../../eks/tags.ts";
import { admitNodes } from "./access.ts";
import { diskTagOf } from "./disk.ts";
import type { NodeSettings } from "./node-settings.ts";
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
    maxCapacity: size.max,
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

function updatePolicyOf(scope: Construct, { props, size }: NodeSettings): autoscaling.UpdatePolicy | undefined {
  if (props.rollingUpdate === false) return undefined;
  const { maxBatchSize = 1, minInService, pause = Duration.minutes(3) } = props.rollingUpdate ?? {};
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
  const usual = isSettled(size.min) && isSettled(size.max) ? Math.max(0, Math.min(size.min, size.max - 1)) : 0;
  return autoscaling.UpdatePolicy.rollingUpdate({
    maxBatchSize,
    minInstancesInService: minInService ?? usual,
    pauseTime: pause,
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
  // They do nothing until there is an autoscaler, which may come from another app.
  for (const [key, value] of Object.entries(autoscalerTags({ clusterName, labels, taints }))) {
    Tags.of(resource).add(key, value, { applyToLaunchedInstances: false });
  }
  for (const [key, value] of Object.entries(diskTagOf(settings))) {
    Tags.of(resource).add(key, value, { applyToLaunchedInstances: false, priority: UNDER_USERS_TAGS });
  }
  resource.node.addDependency(admitNodes(scope, link, role));
  return resource;
}
