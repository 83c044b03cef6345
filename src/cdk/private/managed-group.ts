import { Fn, Token } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import { CfnNodegroup } from "aws-cdk-lib/aws-eks";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { amiTypeOf } from "../../eks/images.ts";
import { apiTaintEffect, managedKeyProblem, managedLabelProblem } from "../../eks/labels.ts";
import type { NodesProps } from "../nodes-props.ts";
import { admitManagedNodes } from "./access.ts";
import { askAccount } from "./account-resources.ts";
import { emptyGroupTags } from "./disk.ts";
import { type NodeSettings, versionOf } from "./node-settings.ts";
import { restOf } from "./rest-of.ts";
import { isSettled, refuse } from "./validate.ts";

export interface ManagedParts {
  readonly role: iam.IRole;
  readonly template: ec2.LaunchTemplate;
  readonly subnetIds: string[];
}

/** It has no name of its own, so that CloudFormation can make its successor before it goes. */
export function managedGroup(scope: Construct, settings: NodeSettings, parts: ManagedParts): CfnNodegroup {
  const { props, link, size, taints } = settings;
  checkKeys(scope, settings);
  const group = new CfnNodegroup(scope, "ManagedGroup", {
    clusterName: link.traits.name,
    nodeRole: parts.role.roleArn,
    subnets: parts.subnetIds,
    instanceTypes: [...settings.instanceTypes],
    capacityType: props.spot ? "SPOT" : "ON_DEMAND",
    // EKS refuses both once the template names an image.
    ...(props.ami === undefined && { amiType: amiTypeOf(settings.image), version: versionOf(scope, settings) }),
    launchTemplate: { id: parts.template.launchTemplateId, version: parts.template.latestVersionNumber },
    scalingConfig: { minSize: size.min, maxSize: size.max, desiredSize: size.desired ?? size.min },
    nodeRepairConfig: repairOf(props.repair),
    updateConfig: { maxUnavailable: (props.rollingUpdate || undefined)?.maxBatchSize ?? 1 },
    labels: { ...settings.labels },
    taints: taints.map((taint) => ({ key: taint.key, value: taint.value || undefined, effect: apiTaintEffect(taint) })),
  });
  tagGroup(group, settings);
  keepSize(scope, group, settings);
  group.node.addDependency(restOf(parts.role));
  admitManagedNodes(scope, group, link, parts.role, settings.entryType);
  return group;
}

/**
 * CloudFormation may refuse a group's new tags along with a new version of its template, which has the app's tags. So
 * the group has only what the autoscaler needs in order to grow it from nothing.
 */
function tagGroup(group: CfnNodegroup, settings: NodeSettings): void {
  const { min } = settings.size;
  const tags = isSettled(min) && min > 0 ? {} : emptyGroupTags(settings);
  // An override would be merged with the app's tags, which an aspect adds later.
  group.tags.renderTags = () => (Object.keys(tags).length > 0 ? tags : undefined);
}

/** EKS wants a size with the bounds, and takes nodes away, with no regard for budgets, if it is less than there are. */
function keepSize(scope: Construct, group: CfnNodegroup, { link, size: { min, max, desired } }: NodeSettings): void {
  if (desired !== undefined || min === max) return;
  const { nodeRole, capacityType, amiType = "CUSTOM", instanceTypes = [], subnets } = group;
  const Shape = [
    String(nodeRole),
    `${capacityType} ${amiType}`,
    Fn.join(",", instanceTypes),
    Fn.join(",", subnets as string[]),
  ];
  const properties = { ClusterName: link.traits.name, LogicalId: group.logicalId, Min: min, Max: max, Shape };
  const asked = askAccount(scope, link, { name: "GroupSize", rights: "Groups", properties });
  group.scalingConfig = { minSize: min, maxSize: max, desiredSize: Token.asNumber(asked.getAtt("Desired")) };
}

function repairOf(repair: NodesProps["repair"]): CfnNodegroup.NodeRepairConfigProperty | undefined {
  if (typeof repair !== "object") return repair === undefined ? undefined : { enabled: repair };
  const count = (given: number | string | undefined): number | undefined =>
    typeof given === "number" ? given : undefined;
  const share = (given: number | string | undefined): number | undefined =>
    typeof given === "string" ? Number.parseInt(given, 10) : undefined;
  return {
    enabled: true,
    maxUnhealthyNodeThresholdCount: count(repair.maxUnhealthy),
    maxUnhealthyNodeThresholdPercentage: share(repair.maxUnhealthy),
    maxParallelNodesRepairedCount: count(repair.maxParallel),
    maxParallelNodesRepairedPercentage: share(repair.maxParallel),
    nodeRepairConfigOverrides: repair.overrides?.map(({ condition, reason, afterMinutes, action }) => ({
      nodeMonitoringCondition: condition,
      nodeUnhealthyReason: reason,
      minRepairWaitTimeMins: afterMinutes,
      repairAction: action,
    })),
  };
}

function checkKeys(scope: Construct, { labels, taints }: NodeSettings): void {
  for (const [key, value] of Object.entries(labels)) {
    const problem = managedLabelProblem(key, value);
    if (problem) refuse(scope, `Label ${key}`, value, problem);
  }
  for (const { key } of taints) {
    const problem = managedKeyProblem(key);
    if (problem) refuse(scope, "A taint's key", key, problem);
  }
}
